#pragma once

#include "baum/algorithm/problem.hpp"

namespace baum {

/// A starting point for one restart: the problem's model, with guesses for what was not given.
///
/// It assigns the steps to states roughly, and lets the emission learn from that as it would from
/// an E step, so a new family needs no code for it. Successive restarts try different time scales.
Model seed_model(const Problem& problem, std::size_t restart, Random& random);

/// The same where every state is known, so that only an emission's own hidden parts need guesses.
Model seed_from_labels(const Problem& problem, Random& random);

}  // namespace baum
