#pragma once

#include "baum/model/emission.hpp"

namespace baum::mixture {

/// Splits each state's data into groups by k-means, in units of that state's own spread.
class Groups {
 public:
  Groups(const WeightedData& data, std::size_t states, std::size_t count, Random& random);

  /// Shares out each state's weights, into a band of `out` for each group. Every group gets a
  /// little of everything, since a probability that starts at zero never recovers.
  void share_out(const Block& observations, ConstTile weights, Tile out) const;

 private:
  struct Space {
    /// A missing value stands at the mean.
    void standardise(std::span<double> point) const;

    std::vector<ColumnSummary> columns;
    Matrix centres;  ///< Empty for a state with no data.
  };

  Space cluster(Matrix points, Random& random) const;

  std::size_t count_;
  std::vector<Space> spaces_;
};

}  // namespace baum::mixture
