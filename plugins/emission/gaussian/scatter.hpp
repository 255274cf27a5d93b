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

  /// What takes the place of the covariance that has the factors `current`; nothing to keep that.
  std::optional<Matrix> estimate(const Factors& current, std::span<const double> floors,
                                 State state, Update& update) const;

  double weight = 0;
  std::vector<double> squares_before;  ///< About the former means.
  Matrix products;
};

}  // namespace baum::gaussian
