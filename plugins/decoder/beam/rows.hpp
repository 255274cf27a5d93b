#pragma once

#include <span>

namespace baum::beam {

/// For a state that leads to every other: wherever `score` plus its log weight beats `best`, takes
/// that, and puts `place` in `from`.
void follow_row(double score, const double* log_weights, double place, std::span<double> best,
                double* from);

}  // namespace baum::beam
