#pragma once

#include "baum/base/matrix.hpp"
#include "baum/model/states.hpp"

namespace baum::dense {

/// Sets each lane's state to the first i that maximises scores(i, lane) + log_weights(i, lane).
void best_predecessors(const ConstTile& scores, const ConstTile& log_weights,
                       std::span<State> states);

}  // namespace baum::dense
