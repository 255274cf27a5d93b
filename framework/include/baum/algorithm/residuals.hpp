#pragma once

#include "baum/algorithm/inference.hpp"

namespace baum {

/// One-step-ahead pseudo-residuals: where each observation falls in its forecast from the steps
/// before it, as a standard normal's quantile. A value that has a probability of its own, such as a
/// count, takes a random place within that. Under the true model they are independent.
///
/// A row for each step of each sequence, and a column for each of the first `most_columns` that the
/// emission produces. NaN where a value is missing, or the emission has no distribution to offer.
Matrix pseudo_residuals(const Inference& inference, const Problem& problem, const Random& random,
                        std::size_t most_columns = SIZE_MAX);

}  // namespace baum
