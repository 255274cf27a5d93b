#pragma once

#include "baum/base/matrix.hpp"

namespace baum::viterbi {

/// Adds the log evidence to the scores, then moves each lane's best score to its entry of `totals`.
/// Scores thus stay near 0 and keep their precision. A lane with no possible state stays at
/// log_zero.
void absorb(const Tile& scores, const ConstTile& log_evidence, double* totals);

}  // namespace baum::viterbi
