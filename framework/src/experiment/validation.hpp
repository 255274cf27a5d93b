#pragma once

#include "experiment/assessment.hpp"

namespace baum {

/// How fits did on the parts of the training data that they did not see.
struct Validation {
  std::vector<Evaluation> folds;
  Evaluation total;
};

/// The `validation` block with its defaults, if it suits this fit. Null stays null.
Setting check_validation(const Fitting& fitting, const Setting& given);

/// Fits the model without each fold of the resolved `validation` block, and scores it on that.
Validation validate(const Fitting& fitting, const Setting& block, const Checkpoints& checkpoints);

}  // namespace baum
