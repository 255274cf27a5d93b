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
/// The same for some states, and one observation.
void log_densities(const Terms& terms, const Block& observation,
                   std::span<const std::int32_t> states, std::span<double> out);

/// out(c, n) = observation n's column c, less its mean.
void centre(const Block& observations, std::span<const double> means, Tile out);

/// out[n] = log_constant - |whitener * column n of centred|^2 / 2, for a lower triangular whitener.
void log_densities(ConstTile whitener, double log_constant, ConstTile centred, double* out);

}  // namespace baum::gaussian
