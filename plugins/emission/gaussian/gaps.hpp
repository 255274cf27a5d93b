#pragma once

#include "baum/data/block.hpp"
#include "covariance.hpp"

namespace baum::gaussian {

/// The observations of a block that lack the same columns.
class Gap {
 public:
  static std::vector<Gap> find_all(const Block& observations);

  bool is_whole() const { return present_ == 0; }
  const std::vector<std::size_t>& observations() const { return observations_; }

  /// Their marginal log densities, at their places in `out`.
  void log_densities(ConstTile covariance, ConstTile centred, double* out) const;
  /// Puts each missing value's expectation, given the others, in its place. Adds the covariance
  /// that it then still has, times the `weights`, to the lower triangle of `scatter`.
  void fill(ConstTile covariance, Tile centred, const double* weights, Tile scatter) const;

 private:
  /// With the present columns first, the factors' top left is those of their marginal.
  Factors factors_in_order(ConstTile covariance) const;
  /// Independent standard values that give observation n's present columns.
  void whiten(const Factors& factors, ConstTile centred, std::size_t n,
              std::span<double> white) const;

  std::vector<std::size_t> order_;  ///< The present columns, then the missing ones.
  std::size_t present_ = 0;
  std::vector<std::size_t> observations_;
};

}  // namespace baum::gaussian
