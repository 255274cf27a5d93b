#pragma once

#include <span>
#include <string>

#include "baum/base/matrix.hpp"

// Vector kernels that several components share. Each runs on the best instruction set of the
// machine, takes tiles of any shape, and needs its output not to overlap its inputs.

namespace baum {

/// out(r, c) = sum over k of left(r, k) * right(k, c).
void multiply(const ConstTile& left, const ConstTile& right, const Tile& out);

/// out(r, c) = max over k of left(r, k) + right(k, c).
void max_plus(const ConstTile& left, const ConstTile& right, const Tile& out);

/// The two products above for a `right` of one column, which cannot fill a vector. They go along
/// the rows of `left`'s transpose instead, and read up to a vector past the end of each.
void multiply_column(const ConstTile& left_transposed, const ConstTile& right, const Tile& out);
void max_plus_column(const ConstTile& left_transposed, const ConstTile& right, const Tile& out);
/// Whether they pay. With fewer rows, one column is quicker value by value.
inline bool is_lone_column(const ConstTile& right) { return right.columns == 1 && right.rows >= 4; }

/// out(i, j) += weights(i, j) * sum over n of left(i, n) * right(j, n).
void add_weighted_inner_products(ConstTile left, ConstTile right, ConstTile weights, Tile out);

/// The same with every weight 1.
void add_inner_products(ConstTile left, ConstTile right, Tile out);

/// out(r, c) = left(r, c) * right(r, c). Here `out` may be one of the others.
void multiply_entries(const ConstTile& left, const ConstTile& right, const Tile& out);

/// The same for left(r, c) + right(r, c). With a stride of 0, one row serves for all.
void add_entries(const ConstTile& left, const ConstTile& right, const Tile& out);

/// The same for left(r, c) / right(r, c), which is 0 where `right` is below `least`.
void divide_entries(const ConstTile& left, const ConstTile& right, double least, const Tile& out);

/// out(r, c) = the greater of left(r, c) and right(r, c), which may be `out` too.
void max_entries(const ConstTile& left, const ConstTile& right, const Tile& out);

/// rows[c] = the first r at which table(r, c) is greatest.
void find_greatest_rows(const ConstTile& table, std::int32_t* rows);

/// Each column divided by its sum, or zeros if that is 0. Here `out` may be `table`.
void normalise_columns(const ConstTile& table, const Tile& out);

/// totals[c] += sum over r of table(r, c).
void add_rows(const ConstTile& table, double* totals);

/// Replaces each column of logarithms x by exp(x - shift), where shift is the column's maximum.
void exponentiate_columns(Tile table, std::span<double> shifts);
/// The same without underflow: each result is table * 2^exponents, with `table` near 1. The
/// exponent of 0 is `log_zero`.
void exponentiate_columns(Tile table, std::span<double> shifts, Tile exponents);

/// Replaces each value, from 0 to infinity, by its logarithm.
void take_logarithms(Tile table);

/// The least and the greatest of some numbers, and whether any is NaN.
struct Extent {
  double least = -log_zero;
  double most = log_zero;
  bool has_nan = false;
};
Extent extent_of(std::span<const double> values);
/// False if any value is NaN or plus infinity.
bool is_below_infinity(ConstTile table);

/// The instruction set that the kernels run on, such as "AVX2".
std::string simd_target();

/// While one lives, results too small for a normal double become zero on this thread. Some
/// processors take a hundred times longer over such numbers.
class FlushSubnormals {
 public:
  FlushSubnormals();
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals();

 private:
  [[maybe_unused]] unsigned saved_ = 0;
};

}  // namespace baum
