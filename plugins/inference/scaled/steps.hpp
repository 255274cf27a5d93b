#pragma once

#include <array>

#include "baum/algorithm/batching.hpp"

// The arithmetic of one step, for all lanes at once. docs/algorithms.md derives the bounds.

namespace baum::scaled {

/// An underflow errs by less than 2^-1022. While every predicted weight stays above this, that is
/// a negligible share of each one, and shares never grow under non-negative linear maps.
inline constexpr double safe_weight = 0x1p-700;
/// More than all that one state can lose to underflow in one step.
inline constexpr double underflow_bound = 0x1p-1000;
/// The share of the likelihood that may have been lost.
inline constexpr double tolerable_loss = 0x1p-200;

using PerLane = std::array<double, most_lanes>;

struct Running {
  alignas(64) PerLane totals;  ///< Of the latest step's weights.
  alignas(64) PerLane least;   ///< Predicted weight so far.
  alignas(64) PerLane
      is_bounded;  ///< 1 while the bound on lost weight has stayed tolerable, else 0.
  alignas(64) std::array<std::int64_t, most_lanes> exponents;  ///< Of 2, divided out so far.
};

/// Turns predicted weights into filtered ones: multiplies them by the evidence, and by the power of
/// two that brings the previous step's total near 1. That factor goes to `scales`.
void absorb(const Tile& weights, const ConstTile& evidence, double* scales, Running& running);

/// The same for an upper bound on the weight lost to underflow. Call it after `absorb`.
void absorb_bound(const Tile& lost, const ConstTile& evidence, const double* scales,
                  Running& running);

/// out = backward * evidence * scales.
void weigh(const ConstTile& backward, const ConstTile& evidence, const double* scales,
           const Tile& out);

/// table *= factors.
void multiply_entries(Tile table, ConstTile factors);

}  // namespace baum::scaled
