#pragma once

#include "baum/base/matrix.hpp"

namespace baum {

Matrix product(ConstTile left, ConstTile right);

/// For each column g of `gradients`, the step s that maximises g's - s'Hs / 2, among combinations
/// of the rows of `directions`. The curvature H is positive semidefinite, and no step is taken
/// where it is flat. The units of the rows and columns do not matter.
Matrix best_steps(ConstTile curvature, ConstTile gradients, ConstTile directions);

/// The ways in which an intercept and its slopes can move, as rows over (1, inputs less their
/// `centres`). `is_free` has the intercept first.
Matrix free_directions(const std::vector<bool>& is_free, std::span<const double> centres);

}  // namespace baum
