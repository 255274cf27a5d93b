#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <new>
#include <span>
#include <vector>

namespace baum {

inline constexpr double log_zero = -std::numeric_limits<double>::infinity();
/// The doubles in the widest vector that any kernel uses.
inline constexpr std::size_t widest_vector = 8;

/// A view of a table whose rows are contiguous and `stride` values apart. It owns nothing.
template <typename Value>
struct TileOf {
  Value* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t stride = 0;

  Value& operator()(std::size_t row, std::size_t column) const {
    return data[row * stride + column];
  }
  std::span<Value> row(std::size_t index) const { return {data + index * stride, columns}; }
  /// `count` of the columns, from `first` on.
  TileOf slice(std::size_t first, std::size_t count) const {
    return {data + first, rows, count, stride};
  }
  /// `count` of the rows, from `first` on.
  TileOf band(std::size_t first, std::size_t count) const {
    return {data + first * stride, count, columns, stride};
  }
  void fill(double value) const {
    for (std::size_t index = 0; index < rows; ++index) std::ranges::fill(row(index), value);
  }
  // NOLINTNEXTLINE(google-explicit-constructor): adds const, as a pointer does
  operator TileOf<const Value>() const { return {data, rows, columns, stride}; }
};

using Tile = TileOf<double>;
using ConstTile = TileOf<const double>;

/// A flat array seen as a table of `rows` rows.
template <typename Value>
TileOf<Value> as_tile(std::span<Value> values, std::size_t rows) {
  return {values.data(), rows, values.size() / rows, values.size() / rows};
}

/// Asks the system for large pages under a large array, which makes its first use much cheaper.
void prefer_large_pages(void* start, std::size_t bytes);

/// Starts arrays on a cache line, so that no vector load straddles two, and leaves room for a
/// vector to be read from any entry.
template <typename Value>
struct CacheAligned {
  using value_type = Value;
  static constexpr std::align_val_t alignment{64};

  CacheAligned() = default;
  template <typename Other>
  explicit CacheAligned(const CacheAligned<Other>& /*other*/) {}
  Value* allocate(std::size_t count) {
    void* const start =
        ::operator new(count * sizeof(Value) + widest_vector * sizeof(double), alignment);
    prefer_large_pages(start, count * sizeof(Value));
    return static_cast<Value*>(start);
  }
  void deallocate(Value* values, std::size_t /*count*/) { ::operator delete(values, alignment); }
  bool operator==(const CacheAligned&) const = default;
};

using Doubles = std::vector<double, CacheAligned<double>>;

/// A stride of an odd number of cache lines: rows a power of two apart would share few cache sets.
template <typename Value>
constexpr std::size_t padded_stride(std::size_t columns) {
  constexpr std::size_t line = 64 / sizeof(Value);
  return ((columns + line - 1) / line | 1) * line;
}

/// Working memory that is kept from one use to the next, and never cleared.
template <typename Value>
class Scratch {
 public:
  std::size_t capacity() const { return capacity_; }
  /// What it held is lost if it has to grow.
  Value* room_for(std::size_t count) {
    if (count > capacity_) {
      capacity_ = 0;
      values_.reset();
      values_.reset(CacheAligned<Value>().allocate(count));
      capacity_ = count;
    }
    return values_.get();
  }
  TileOf<Value> tile(std::size_t rows, std::size_t columns) {
    const std::size_t stride = padded_stride<Value>(columns);
    return {room_for(rows * stride), rows, columns, stride};
  }
  /// A table with no gaps between its rows.
  TileOf<Value> flat_tile(std::size_t rows, std::size_t columns) {
    return {room_for(rows * columns), rows, columns, columns};
  }

 private:
  struct Release {
    void operator()(Value* values) const { CacheAligned<Value>().deallocate(values, 0); }
  };
  std::unique_ptr<Value, Release> values_;
  std::size_t capacity_ = 0;
};

/// A table of doubles, stored row by row.
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns, double value = 0)
      : rows_(rows), columns_(columns), values_(rows * columns, value) {}
  explicit Matrix(ConstTile table);

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  bool empty() const { return values_.empty(); }

  double& operator()(std::size_t row, std::size_t column) { return tile()(row, column); }
  double operator()(std::size_t row, std::size_t column) const { return tile()(row, column); }
  std::span<double> row(std::size_t index) { return tile().row(index); }
  std::span<const double> row(std::size_t index) const { return tile().row(index); }
  std::span<double> flat() { return values_; }
  std::span<const double> flat() const { return values_; }
  Tile tile() { return {values_.data(), rows_, columns_, columns_}; }
  ConstTile tile() const { return {values_.data(), rows_, columns_, columns_}; }

  bool operator==(const Matrix&) const = default;

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  Doubles values_;
};

void transpose(ConstTile from, Tile to);
void transpose(TileOf<const std::int32_t> from, TileOf<std::int32_t> to);
Matrix transposed(ConstTile table);
Matrix logarithms(Matrix table);
double sum(std::span<const double> values);
/// log(exp(a) + exp(b)), for any a and b up to log_zero.
double log_add(double a, double b);

/// Logarithms further than this from 0 would swamp the digits of what they are added to.
inline constexpr double outlying_log = 0x1p16;
/// For a column each of predicted weights and of evidence, as logarithms. If the best sum is that
/// far out, subtracts its state's evidence from all the evidence and returns it; else returns 0.
double set_aside_outlier(const ConstTile& predicted, const Tile& evidence);

}  // namespace baum
