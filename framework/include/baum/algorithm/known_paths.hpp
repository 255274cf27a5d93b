#pragma once

#include "baum/algorithm/decoder.hpp"

// Work on paths whose states are already known.

namespace baum {

/// log P(states, observations) for one sequence; `log_zero` if the model rules the path out.
double joint_log_probability(const Problem& problem, std::size_t sequence, const Symbols& states);

/// What the decoder reported, or else the above.
double log_probability_of(const Path& path, const Problem& problem, std::size_t sequence);

/// The statistics of the paths that `path_of(sequence)` gives, in the user's states.
/// Throws ImpossibleSequence if the transition rules one out.
Statistics count_paths(const Problem& problem,
                       const std::function<std::vector<State>(std::size_t)>& path_of);

}  // namespace baum
