#pragma once

#include "baum/model/transition.hpp"

namespace baum {

/// The cluster for each state that puts the most moves between clusters on the transition's edges,
/// as far as a short search finds. `moves` has how often each cluster follows each other.
std::vector<std::size_t> arrange(const Matrix& moves, const Transition& transition, Random& random);

/// Whether no edge leads back to an earlier state.
bool goes_one_way(const Transition& transition);

/// Up to `parts` - 1 rows at which to cut, in order, so that each part's rows are alike.
std::vector<std::size_t> change_points(const Matrix& rows, std::size_t parts);

}  // namespace baum
