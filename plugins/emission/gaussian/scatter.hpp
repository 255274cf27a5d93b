#pragma once

#include "baum/model/model_part.hpp"
#include "covariance.hpp"

// From weighted products of columns to a covariance matrix.

namespace baum::gaussian {

/// Adds the products of the rows of `values`, each column weighted, to the lower triangle of
/// `sums`.
void add_products(ConstTile values, const double* weights, Tile sums);

/// Weighted sums over the states that share a matrix.
struct Scatter {
  explicit Scatter(std::size_t width) : squares_before(width), products(width, width) {}

  /// Adds one state's sums: the weighted products of its centred columns and a last column of ones,
  /// in a lower triangle. Unless it is frozen, moves `mean` to theirs, with `pull` further
  /// observations at `target`, and leaves the sums as if taken about where it is then.
  void add(Tile sums, std::span<double> mean, bool is_frozen, double pull = 0,
           std::span<const double> target = {});

  /// What takes the place of the covariance that has the factors `current`; nothing to keep that.
  std::optional<Matrix> estimate(const Factors& current, std::span<const double> floors,
                                 State state, Update& update) const;

  double weight = 0;
  std::vector<double> squares_before;  ///< About the former means.
  Matrix products;
};

}  // namespace baum::gaussian
