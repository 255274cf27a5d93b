#include "pass.hpp"

#include "baum/base/kernels.hpp"

namespace baum::scaled {

bool Pass::run(const Problem& problem, const Batch& batch, std::span<Finding> findings,
               const Task& task) {
  task_ = task;
  prepare(problem, batch, findings);
  if (task.filters()) std::ranges::fill(end_, 1);
  marginals_.shape(states_, lanes_);
  ends_counted_ = 0;
  const FlushSubnormals flush;
  if (!go_forward()) return false;
  if (task.goes_back()) go_back();
  return true;
}

void Pass::read_posterior(std::size_t step, std::size_t lane, std::span<double> out) const {
  for (std::size_t state = 0; state < states_; ++state)
    out[state] = marginals_.step(step)(state, lane);
  const double total = sum(out);
  for (double& share : out) share /= total;
}

void Pass::give_marginals(std::size_t first, ConstTile weights) {
  const Tile marginals = marginals_.chunk(first);
  normalise_columns(weights, marginals);
  hand_over(first, marginals, *task_.sink);
}

void Pass::finish_chunk(std::size_t first) {
  const Tile marginals = marginals_.chunk(first);
  if (task_.sink != nullptr) return give_marginals(first, marginals);
  count_moves(first);
  if (!keep_cores(first, marginals)) return;
  lanes_.accumulate(first, marginals, *task_.statistics);
  count_boundaries(first);
}

void Pass::count_boundaries(std::size_t first) {
  const auto add = [&](std::size_t step, std::size_t lane, std::span<double> counts) {
    const Tile marginals = marginals_.step(step);
    for (std::size_t state = 0; state < states_; ++state) counts[state] += marginals(state, lane);
  };
  for (; ends_counted_ < lanes_.used() && lanes_.length(ends_counted_) > first; ++ends_counted_) {
    const Window& window = lanes_.window(ends_counted_);
    if (window.is_last()) add(window.length - 1, ends_counted_, task_.statistics->transition().end);
  }
  for (std::size_t lane = 0; first == 0 && lane < lanes_.used(); ++lane) {
    if (lanes_.window(lane).is_first()) add(0, lane, task_.statistics->transition().start);
  }
}

}  // namespace baum::scaled
