#pragma once

#include "baum/base/matrix.hpp"

// The plain arithmetic of one step, for all lanes at once.

namespace baum::scaled {

/// One step's part of the tables.
struct PlainStep {
  Tile evidence;
  Tile forward;  ///< It may lie where the evidence does.
  double* scales;
  std::ptrdiff_t ahead;  ///< How far off the same part of the next chunk to be needed is; or 0.

  /// Moves on within a chunk.
  void move(std::ptrdiff_t steps) {
    const std::ptrdiff_t values = steps * static_cast<std::ptrdiff_t>(forward.columns);
    evidence.data += values;
    forward.data += values;
    scales += values;
  }
};

/// forward = predicted * scales * evidence, where the scale is the power of two that brings the
/// previous step's total near 1. Its opposite exponent is added to `powers`. `front` has the
/// predicted weights and a row of totals, which is renewed; `least` follows the predicted weights.
void absorb(const Tile& front, const PlainStep& step, double* powers, double* least);

/// entering = backward * evidence * scales, and then backward *= forward.
void weigh(const Tile& backward, const PlainStep& step, const Tile& entering);

}  // namespace baum::scaled
