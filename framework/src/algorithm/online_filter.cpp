#include "baum/algorithm/online_filter.hpp"

#include <cmath>

namespace baum {

void OnlineFilter::predict(const Model& model, const Block& covariates) {
  const Transition& transition = model.transition();
  const std::size_t states = logs_.size();
  transition.forward(as_tile(std::span(marginals_), states), covariates,
                     as_tile(std::span(predicted_), states));
  // Beside weights this large, whatever underflowed is lost in rounding.
  if (*std::ranges::min_element(predicted_) >= 0x1p-700) {
    std::ranges::transform(predicted_, logs_.begin(),
                           [](double weight) { return std::log(weight); });
    return;
  }
  EdgeTable own;
  if (covariates.width() > 0) own.build(transition, covariates);
  const EdgeTable& edges = covariates.width() > 0 ? own : model.edges();
  for (std::size_t state = 0; state < states; ++state) {
    predicted_[state] = log_zero;
    for (const EdgeTable::Incoming& edge : edges.into(state))
      predicted_[state] = log_add(predicted_[state], logs_[edge.from] + edge.log_weight);
  }
  logs_ = predicted_;
}

void OnlineFilter::extend(const Problem& problem, std::size_t sequence,
                          const std::function<void(std::size_t, std::span<const double>)>& sink) {
  const Batch batch{{Window::whole(problem.data, sequence)}};
  Lanes lanes;
  lanes.load(problem, batch);
  StepTable table;
  table.shape(problem.model.transition().inner_size(), lanes);
  for (std::size_t step = 0; step < lanes.steps(); ++step, ++steps_) {
    if (steps_ > 0) {
      predict(problem.model, lanes.covariates(step));
    } else {
      logs_ = marginals_ = predicted_ = problem.model.transition().start_weights();
      for (double& weight : logs_) weight = std::log(weight);
    }
    if (table.starts_chunk(step)) lanes.log_evidence(step, table.chunk(step));
    const Tile evidence = table.step(step);
    // Set aside first, so that an outlier does not swamp the predicted weights.
    double shift = std::numeric_limits<double>::lowest();
    for (std::size_t state = 0; state < logs_.size(); ++state)
      shift = std::max(shift, evidence(state, 0));
    for (std::size_t state = 0; state < logs_.size(); ++state)
      logs_[state] += evidence(state, 0) - shift;

    const double top = *std::ranges::max_element(logs_);
    if (top == log_zero) throw ImpossibleSequence(problem.data, sequence, step, steps_ - step);
    for (std::size_t state = 0; state < logs_.size(); ++state)
      marginals_[state] = std::exp(logs_[state] -= top);
    const double total = sum(marginals_);
    for (double& marginal : marginals_) marginal /= total;
    sink(steps_, marginals_);
  }
}

}  // namespace baum
