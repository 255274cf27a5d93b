#pragma once

#include "baum/base/matrix.hpp"
#include "baum/base/random.hpp"

// Points and centres are rows. The centres that are `fixed` stay as they are.

namespace baum::k_means {

std::size_t nearest(const Matrix& centres, std::span<const double> point);
/// Spreads the other centres over the points.
void place(const Matrix& points, const std::vector<bool>& fixed, Random& random, Matrix& centres);
/// Moves them to the means of their points, some times over.
void refine(const Matrix& points, const std::vector<bool>& fixed, Matrix& centres);
/// The sum of squared distances that is left.
double misfit(const Matrix& points, const Matrix& centres);

/// Running means of the points that fall to each centre.
class Averages {
 public:
  explicit Averages(const Matrix& centres)
      : sums_(centres.rows(), centres.columns()), members_(centres.rows()) {}
  void add(std::size_t centre, std::span<const double> point);
  /// Sets the centres that have points, and says which those are.
  std::vector<bool> move(Matrix& centres) const;

 private:
  Matrix sums_;
  std::vector<double> members_;
};

}  // namespace baum::k_means
