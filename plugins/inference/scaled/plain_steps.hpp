#pragma once

#include "baum/base/matrix.hpp"

// The plain arithmetic of one step, for all lanes at once.

namespace baum::scaled {

/// Multiplies the evidence by the power of two that brings the previous step's total near 1, and
/// adds the opposite exponent to `powers`. Then filtered = predicted * evidence. `front` has the
/// predicted weights and a row of totals, which is renewed; `least` follows the predicted weights.
void absorb(const Tile& front, const Tile& evidence, const Tile& filtered, double* powers,
            double* least);

/// entering = backward * evidence, and then backward *= forward.
void weigh(const Tile& backward, const Tile& forward, const Tile& evidence, const Tile& entering);

}  // namespace baum::scaled
