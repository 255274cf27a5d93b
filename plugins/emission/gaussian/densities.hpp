#pragma once

#include "baum/base/matrix.hpp"
#include "baum/data/block.hpp"

namespace baum::gaussian {

/// Independent normal densities, as tables of states by columns:
/// log density = constant - ((x - mean) * scale)^2.
struct Terms {
  Matrix means;
  Matrix scales;
  Matrix constants;
};

/// Sums the terms over the columns that are not missing.
void log_densities(const Terms& terms, const Block& observations, Tile out);

}  // namespace baum::gaussian
