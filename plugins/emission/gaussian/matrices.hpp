#pragma once

#include "baum/model/parameter.hpp"

// Covariance matrices are typed as matrices, and held as one flat row for each state.

namespace baum::gaussian {

/// With `is_tied`, `typed` is one matrix, which every state gets.
Parameter read_matrices(const Setting& typed, const States& states, bool is_tied);
Setting save_matrices(const Parameter& matrices, bool is_tied);
/// How many rows each matrix has; 0 if there are no values yet.
std::size_t side_of(const Parameter& matrices);

}  // namespace baum::gaussian
