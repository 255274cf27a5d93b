#include "baum/algorithm/sequence_view.hpp"

#include <cmath>

namespace baum {

SequenceView::SequenceView(const Problem& problem, std::size_t sequence)
    : transition_(problem.model.transition()),
      batch_{{Window::whole(problem.data, sequence)}},
      successors_(transition_.inner_size()) {
  lanes_.load(problem, batch_);
  // With room for the few tables of this size that its user will make.
  require_memory(
      48.0 * static_cast<double>(lanes_.steps()) * static_cast<double>(successors_.size()),
      cat("a sequence of ", lanes_.steps(), " steps with ", successors_.size(), " states"));
  Matrix by_state(successors_.size(), lanes_.steps());
  lanes_.log_evidence(0, by_state.tile());
  evidence_ = transposed(by_state.tile());

  const std::vector<double> start = transition_.start_weights();
  for (State state = 0; state < std::ssize(start); ++state) {
    if (start[state] > 0) starts_.push_back({state, std::log(start[state])});
  }
  for (const double weight : transition_.end_weights()) log_end_.push_back(std::log(weight));
}

const std::vector<LogEdge>& SequenceView::successors(State from, std::size_t step) {
  std::vector<LogEdge>& edges = successors_[from];
  const Block covariates = lanes_.covariates(step);
  if (!edges.empty() && covariates.width() == 0) return edges;
  scratch_.clear();
  transition_.successors(from, covariates, scratch_);
  edges.clear();
  for (const Edge& edge : scratch_) edges.push_back({edge.to, std::log(edge.weight)});
  return edges;
}

}  // namespace baum
