#pragma once

#include "baum/base/matrix.hpp"
#include "baum/model/states.hpp"

namespace baum::dense {

/// Replaces each lane's state j by the first i that maximises scores(i, lane) + log_into(j, i).
void best_predecessors(const ConstTile& scores, const ConstTile& log_into, std::span<State> states);

}  // namespace baum::dense
