#pragma once

#include "baum/algorithm/decoder.hpp"

// Work on paths whose states are already known.

namespace baum {

/// log P(states, observations) for one sequence; `log_zero` if the model rules the path out.
double joint_log_probability(const Problem& problem, std::size_t sequence, const Symbols& states);

/// What the decoder reported, or else the above.
double log_probability_of(const Path& path, const Problem& problem, std::size_t sequence);

/// Gives `count` of the user's states of a sequence, from `first_step` on.
using PathOf = std::function<std::vector<State>(std::size_t sequence, std::size_t first_step,
                                                std::size_t count)>;

/// The statistics of those paths. Throws ImpossibleSequence if the transition rules one out.
Statistics count_paths(const Problem& problem, const PathOf& path_of);
/// The same for each sequence's first path.
Statistics count_paths(const Problem& problem, const std::vector<Paths>& paths);

}  // namespace baum
