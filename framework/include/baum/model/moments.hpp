#pragma once

#include "baum/model/model_part.hpp"

namespace baum {

/// Weighted sums of 1, (x - centre) and (x - centre)^2, in that order.
inline constexpr std::size_t moments_size = 3;

/// Adds the moments of each state and column to `sums`, state by state, leaving out missing values.
/// `centres` has a row per state and a column per column of data.
void add_moments(const Block& observations, ConstTile weights, ConstTile centres,
                 std::span<double> sums);

/// Far below any spread that the data could show, so it binds only on a spike at one value.
double variance_floor(const ColumnSummary& column);
/// The column's variance, at least that floor. Throws InputError if it is not finite.
double starting_variance(const ColumnSummary& column);

/// A variance that is less than this share of the second moment it came from has lost its digits.
inline constexpr double trusted_share = 1e-6;

/// Estimates one variance, and the means of the columns that share it, from their moments.
class Spread {
 public:
  /// Moves `mean` unless it is frozen, and leaves `sums` as if taken about where it is then.
  void add(double* sums, double& mean, bool is_frozen);
  bool has_data() const { return weight_ > 0; }
  /// What takes the place of `variance`. It reports a floor that binds.
  double estimate(double variance, double floor, State state, Update& update) const;

 private:
  double weight_ = 0;
  double squares_before_ = 0;  ///< About the former means.
  double squares_ = 0;
};

}  // namespace baum
