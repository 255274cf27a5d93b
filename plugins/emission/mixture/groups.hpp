#pragma once

#include "baum/model/emission.hpp"

namespace baum::mixture {

/// Splits each state's data into groups by k-means, in units of that state's own spread.
class Groups {
 public:
  /// `origin` is near the data, and has a value for each column.
  Groups(const WeightedData& data, std::size_t states, std::size_t count,
         std::span<const double> origin, Random& random);

  /// Shares out each state's weights, into a band of `out` for each group. Every group gets a
  /// little of everything, since a probability that starts at zero never recovers.
  void share_out(const Block& observations, ConstTile weights, Tile out) const;

 private:
  /// Gives each group the mean and the variance of the observations that are nearest to it.
  void refine(const WeightedData& data, std::size_t count, Matrix& variances);
  std::size_t nearest(const Block& observations, std::size_t n, std::size_t state,
                      std::size_t count) const;

  std::size_t count_;
  Matrix centres_;     ///< Row `state * count_ + group`.
  Matrix precisions_;  ///< By state.
};

}  // namespace baum::mixture
