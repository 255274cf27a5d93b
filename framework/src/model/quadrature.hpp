#pragma once

#include <functional>

#include "baum/base/matrix.hpp"

namespace baum {

/// Several functions at many points: a row for each function.
using Densities = std::function<Matrix(std::span<const double> points)>;

/// Their integrals over each gap between rising points, which must come near every peak. Empty if
/// they do not settle. Unlike a library's rule, it asks for all of a round's points in one call.
Matrix integrate_between(const Densities& densities, std::span<const double> points);

}  // namespace baum
