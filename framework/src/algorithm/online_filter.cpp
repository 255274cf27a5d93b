#include "baum/algorithm/online_filter.hpp"

#include <cmath>

namespace baum {
namespace {

double log_sum_along(std::span<const EdgeTable::Incoming> edges, std::span<const double> logs) {
  double top = log_zero;
  for (const EdgeTable::Incoming& edge : edges)
    top = std::max(top, logs[edge.from] + edge.log_weight);
  double total = 0;
  for (const EdgeTable::Incoming& edge : edges) {
    const double gap = logs[edge.from] + edge.log_weight - top;
    if (gap > -50) total += std::exp(gap);  // the rest is lost in rounding
  }
  return top + std::log(total);
}

}  // namespace

void OnlineFilter::predict(const Model& model, const Block& covariates) {
  const Transition& transition = model.transition();
  const std::size_t states = logs_.size();
  transition.forward(as_tile(std::span(marginals_), states), covariates,
                     as_tile(std::span(predicted_), states));
  const auto is_safe = [](double weight) { return weight >= safe_weight; };
  thread_local EdgeTable own_edges;
  const EdgeTable* edges = nullptr;
  if (!std::ranges::all_of(predicted_, is_safe)) {
    if (covariates.width() > 0) own_edges.build(transition, covariates);
    edges = covariates.width() > 0 ? &own_edges : &model.edges();
  }
  for (std::size_t state = 0; state < states; ++state) {
    double& weight = predicted_[state];
    weight = edges == nullptr || is_safe(weight) ? std::log(weight)
                                                 : log_sum_along(edges->into(state), logs_);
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
    set_aside_outlier(as_tile(std::span(logs_), logs_.size()), evidence);
    for (std::size_t state = 0; state < logs_.size(); ++state) logs_[state] += evidence(state, 0);

    const double top = *std::ranges::max_element(logs_);
    if (top == log_zero) throw ImpossibleSequence(problem.data, sequence, step, steps_ - step);
    for (std::size_t state = 0; state < logs_.size(); ++state)
      marginals_[state] = std::exp(logs_[state] -= top);
    const double total = sum(marginals_);
    for (double& marginal : marginals_) marginal /= total;
    // `predict` takes some weights from each, so the two must be on one scale.
    for (const double log_total = std::log(total); double& own : logs_) own -= log_total;
    sink(steps_, marginals_);
  }
}

}  // namespace baum
