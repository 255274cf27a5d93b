#include "pass.hpp"

#include <cmath>
#include <numbers>

#include "baum/base/kernels.hpp"

namespace baum::scaled {

using Keep = StepTable::Keep;

void Pass::forward(const Problem& problem, const Batch& batch, Goal goal) {
  transition_ = &problem.model.transition();
  start_ = transition_->start_weights();
  end_ = transition_->end_weights();
  if (goal == Goal::filter) std::ranges::fill(end_, 1);
  lanes_.load(problem, batch);

  const Keep for_backward = goal == Goal::smooth ? Keep::all : Keep::last_chunk;
  evidence_.shape(start_.size(), lanes_, for_backward);
  scales_.shape(1, lanes_, for_backward);
  forward_.shape(start_.size(), lanes_, goal == Goal::score ? Keep::last_chunk : Keep::all);

  const FlushSubnormals flush;
  if (run_forward(false)) return;
  lost_.shape(start_.size(), lanes_, Keep::last_chunk);
  run_forward(true);
}

void Pass::predict(StepTable& table, std::size_t step) const {
  if (step > 0)
    transition_->forward(table.step(step - 1), lanes_.covariates(step), table.step(step));
}

bool Pass::run_forward(bool bounded) {
  running_.totals.fill(1);
  running_.is_bounded.fill(1);
  running_.exponents.fill(0);
  log_divisors_.fill(0);
  likelihoods_.fill(0);
  for (std::size_t state = 0; state < start_.size(); ++state) {
    std::ranges::fill(forward_.step(0).row(state), start_[state]);
  }
  if (bounded) lost_.step(0).fill(0);

  std::size_t live = lanes_.used();
  for (std::size_t step = 0; live > 0; ++step) {
    if (evidence_.starts_chunk(step)) {
      const auto least = std::span(running_.least).first(live);
      if (!bounded && step > 0 && *std::ranges::min_element(least) < safe_weight) return false;
      lanes_.evidence(step, evidence_.chunk(step), log_divisors_);
    }
    double* const scales = scales_.step(step).data;
    predict(forward_, step);
    absorb(forward_.step(step), evidence_.step(step), scales, running_);
    if (step == 0) running_.least.fill(1);  // the start weights are exact, however small
    if (bounded) {
      predict(lost_, step);
      absorb_bound(lost_.step(step), evidence_.step(step), scales, running_);
    }
    while (live > 0 && lanes_.length(live - 1) == step + 1) {
      finish_lane(--live, bounded);
      if (!bounded && !is_exact(live)) return false;
    }
  }
  return true;
}

void Pass::finish_lane(std::size_t lane, bool bounded) {
  const auto ending = [&](StepTable& table) {
    const ConstTile last = table.step(lanes_.length(lane) - 1);
    double total = 0;
    for (std::size_t state = 0; state < last.rows; ++state)
      total += last(state, lane) * end_[state];
    return total;
  };
  const double likelihood = ending(forward_);
  const bool is_proved = bounded
                             ? running_.is_bounded[lane] > 0 &&
                                   ending(lost_) + underflow_bound <= tolerable_loss * likelihood
                             : running_.least[lane] >= safe_weight && likelihood >= safe_weight;
  if (!is_proved) return;
  likelihoods_[lane] = likelihood;
  log_likelihoods_[lane] = std::log(likelihood) + log_divisors_[lane] +
                           std::numbers::ln2 * static_cast<double>(running_.exponents[lane]);
}

void Pass::step_back(std::size_t step) {
  if (step + 1 == lanes_.steps()) return backward_.step(step).fill(0);
  weigh(backward_.step(step + 1), evidence_.step(step + 1), scales_.step(step + 1).data,
        entering_.step(step));
  transition_->backward(entering_.step(step), lanes_.covariates(step + 1), backward_.step(step));
}

// The backward weights share the forward scales, and start from end / likelihood, so that forward
// times backward is the posterior as it stands. They are zero past the end of a lane's sequence.
void Pass::backward(Statistics* statistics) {
  backward_.shape(start_.size(), lanes_, Keep::last_chunk);
  entering_.shape(start_.size(), lanes_, Keep::last_chunk);
  const FlushSubnormals flush;
  std::size_t begun = 0;
  for (std::size_t step = lanes_.steps(); step-- > 0;) {
    step_back(step);
    for (; begun < lanes_.used() && lanes_.length(begun) == step + 1; ++begun) {
      if (!is_exact(begun)) continue;
      for (std::size_t state = 0; state < end_.size(); ++state) {
        backward_.step(step)(state, begun) = end_[state] / likelihoods_[begun];
      }
    }
    if (!forward_.starts_chunk(step)) continue;

    const Tile chunk = forward_.chunk(step);
    const std::size_t moves = std::min(forward_.chunk_steps(), lanes_.steps() - 1 - step);
    if (statistics != nullptr && moves > 0) {
      const std::size_t columns = moves * lanes_.width();
      transition_->accumulate(chunk.slice(0, columns), entering_.chunk(step).slice(0, columns),
                              lanes_.covariates(step + 1, moves), statistics->transition().moves);
    }
    multiply_entries(chunk, backward_.chunk(step));
    if (statistics != nullptr) lanes_.accumulate(step, chunk, *statistics);
  }
  if (statistics != nullptr) count_boundaries(*statistics);
}

void Pass::count_boundaries(Statistics& statistics) {
  const TransitionCounts counts = statistics.transition();
  const ConstTile first = forward_.step(0);
  for (std::size_t lane = 0; lane < lanes_.used(); ++lane) {
    if (!is_exact(lane)) continue;
    const ConstTile last = forward_.step(lanes_.length(lane) - 1);
    for (std::size_t state = 0; state < first.rows; ++state) {
      counts.start[state] += first(state, lane);
      counts.end[state] += last(state, lane);
    }
    statistics.log_likelihood() += log_likelihoods_[lane];
  }
}

void Pass::emit(const MarginalSink& sink) {
  // All lanes take a stretch of steps in turn, while that stretch is in cache.
  const std::size_t states = start_.size();
  const std::size_t stretch = std::max<std::size_t>(16'384 / (states * lanes_.width()), 4);
  piece_.resize(stretch * states);
  for (std::size_t first = 0; first < lanes_.steps(); first += stretch) {
    for (std::size_t lane = 0; lane < lanes_.used() && lanes_.length(lane) > first; ++lane) {
      if (!is_exact(lane)) continue;
      const Tile piece{piece_.data(), std::min(stretch, lanes_.length(lane) - first), states,
                       states};
      for (std::size_t row = 0; row < piece.rows; ++row) {
        const ConstTile weights = forward_.step(first + row);
        double total = 0;
        for (std::size_t state = 0; state < states; ++state) total += weights(state, lane);
        for (std::size_t state = 0; state < states; ++state) {
          piece(row, state) = weights(state, lane) / total;
        }
      }
      sink(lanes_.sequence(lane), first, piece);
    }
  }
}

}  // namespace baum::scaled
