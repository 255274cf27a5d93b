#pragma once

#include "baum/algorithm/trainer.hpp"

namespace baum {

/// The parametric bootstrap: simulates data like the training data from `fitted`, and trains on
/// from `fitted` on each set. A row for each of `count` fits that succeeds, with its states matched
/// to the simulated ones. Throws InputError if the model cannot be sampled.
Matrix bootstrap(const Trainer& trainer, const Model& fitted, const Training& training,
                 std::size_t count);

}  // namespace baum
