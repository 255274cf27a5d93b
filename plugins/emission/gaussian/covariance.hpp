#pragma once

#include <optional>

#include "baum/base/matrix.hpp"
#include "baum/base/random.hpp"

// The linear algebra of covariance matrices.

namespace baum::gaussian {

/// A covariance matrix, taken apart.
struct Factors {
  Matrix root;              ///< Lower triangular; times its transpose, the covariance.
  Matrix whitener;          ///< Its inverse.
  double log_constant = 0;  ///< Of the normal density.
};

/// Nothing unless the matrix is positive definite.
std::optional<Factors> factorise(ConstTile covariance);
/// The same for one that has to be.
Factors factors_of(ConstTile covariance);

/// Adds a draw with that covariance to the first values of `column`, times `scale`.
void add_noise(const Factors& factors, Random& random, Tile column, double scale = 1);

/// Draws from the inverse Wishart distribution whose scale matrix has those factors.
void draw_covariance(const Factors& scale, double degrees, Random& random, Tile out);

/// The mean log density of data whose mean squares and products about the centre are `scatter`.
double mean_log_density(const Factors& factors, ConstTile scatter);

/// Raises variances to their floors, and then any direction that has next to no spread. True if it
/// did.
bool hold_up(Tile covariance, std::span<const double> floors);

}  // namespace baum::gaussian
