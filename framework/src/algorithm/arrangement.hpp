#pragma once

#include "baum/model/transition.hpp"

namespace baum {

/// The cluster for each state that puts the most moves between clusters on the transition's edges,
/// as far as a short search finds. `moves` has how often each cluster follows each other.
std::vector<std::size_t> arrange(const Matrix& moves, const Transition& transition, Random& random);

}  // namespace baum
