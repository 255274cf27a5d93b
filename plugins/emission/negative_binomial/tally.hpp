#pragma once

#include "baum/base/matrix.hpp"

// Statistics of a fixed size from which the weighted sum of any smooth function of the counts
// follows.
//
// Small counts are tallied exactly. A larger one is shared among the Chebyshev points of its
// octave, as interpolation there would weigh them, which for a logarithm or a digamma is exact to
// 12 digits.

namespace baum::tally {

inline constexpr std::int32_t exact_counts = 256;
inline constexpr double largest_count = 1e12;

/// The count that each row of a tally stands for. A tally has one further row before these.
std::span<const double> points();

/// Each small count as it is, and -1 for the others.
void find_keys(std::span<const double> counts, std::vector<std::int32_t>& keys);

/// `tally` has a column for each row of `weights`.
void add(std::span<const double> counts, ConstTile weights, Tile tally);

}  // namespace baum::tally
