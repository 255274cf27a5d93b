#pragma once

#include "baum/algorithm/trainer.hpp"

namespace baum::conformance {

/// Calls `fit` with a checkpoint due at each step. It stops the fit at every `every`th of them, and
/// calls it again, until it finishes. `stops` counts those.
Outcome with_interruptions(const std::function<Outcome(const Checkpoints&)>& fit, std::size_t every,
                           std::size_t& stops);

}  // namespace baum::conformance
