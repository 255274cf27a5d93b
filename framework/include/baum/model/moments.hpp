#pragma once

#include "baum/base/matrix.hpp"
#include "baum/data/block.hpp"

namespace baum {

/// Weighted sums of 1, (x - centre) and (x - centre)^2, in that order.
inline constexpr std::size_t moments_size = 3;

/// Adds the moments of each state and column to `sums`, state by state, leaving out missing values.
/// `centres` has a row per state and a column per column of data.
void add_moments(const Block& observations, ConstTile weights, ConstTile centres,
                 std::span<double> sums);

}  // namespace baum
