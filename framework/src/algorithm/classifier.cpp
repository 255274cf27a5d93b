#include "baum/algorithm/classifier.hpp"

#include <cmath>

namespace baum {

std::size_t Classifier::free_parameters() const {
  std::size_t total = models.size() - 1;
  for (const Model& model : models) total += model.free_parameters();
  return total;
}

Verdicts classify(const Classifier& classifier, const Inference& inference, const Dataset& data,
                  const Executor& executor) {
  const std::size_t count = classifier.models.size();
  require_memory(8.0 * static_cast<double>(data.size() * count), "the classes' probabilities");
  Verdicts verdicts{.posteriors = Matrix(data.size(), count)};
  const Dataset observed = data.without_labels();
  executor.for_each(count, [&](std::size_t index) {
    const std::vector<double> scores =
        inference.score({classifier.models[index], observed, executor});
    for (std::size_t sequence = 0; sequence < scores.size(); ++sequence)
      verdicts.posteriors(sequence, index) = std::log(classifier.priors[index]) + scores[sequence];
  });
  for (std::size_t sequence = 0; sequence < data.size(); ++sequence) {
    const std::span<double> row = verdicts.posteriors.row(sequence);
    const auto best = std::ranges::max_element(row);
    const double top = *best;
    for (double& value : row) value = top == log_zero ? 0 : std::exp(value - top);
    const double total = std::max(sum(row), 1.0);
    for (double& value : row) value /= total;
    verdicts.classes.push_back(top == log_zero ? missing_symbol
                                               : static_cast<Symbol>(best - row.begin()));
    verdicts.log_likelihoods.push_back(top + std::log(total));
  }
  return verdicts;
}

}  // namespace baum
