#pragma once

#include "baum/algorithm/inference.hpp"

namespace baum {

/// One model for each class of sequences. They all read the same columns.
struct Classifier {
  std::size_t free_parameters() const;

  Names names;
  std::vector<double> priors;
  std::vector<Model> models;
};

/// By sequence. One that no class can produce has `missing_symbol`, `log_zero` and zeros.
struct Verdicts {
  std::vector<Symbol> classes;
  std::vector<double> log_likelihoods;  ///< Summed over the classes, with their priors.
  Matrix posteriors;                    ///< A column for each class.
};

/// Labels in the data are passed over.
Verdicts classify(const Classifier& classifier, const Inference& inference, const Dataset& data,
                  const Executor& executor);

}  // namespace baum
