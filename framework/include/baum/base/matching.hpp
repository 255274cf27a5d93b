#pragma once

#include <vector>

#include "baum/base/matrix.hpp"

namespace baum {

/// A different column for each row of a square table, such that their gains sum to the most.
std::vector<std::size_t> best_matching(ConstTile gains);

}  // namespace baum
