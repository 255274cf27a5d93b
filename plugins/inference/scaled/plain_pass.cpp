#include "plain_pass.hpp"

#include <cmath>

#include "plain_steps.hpp"

namespace baum::scaled {
namespace {

/// An underflow errs by less than 2^-1022. While every predicted weight stays above this, that is
/// a negligible share of each one, and shares never grow under non-negative linear maps.
constexpr double safe_weight = 0x1p-700;

}  // namespace

// The front has the predicted weights, and then a row with the previous step's total.
void PlainPass::prepare(const Problem& problem, const Batch& batch, std::span<Finding> findings) {
  const std::size_t states = problem.model.transition().inner_size();
  load(problem, batch, findings, states + 1, task_.goes_back() ? 2 * states : 0);
  evidence_.shape(states, lanes_, kept_chunks_);
  forward_.shape(states, lanes_, kept_chunks_);
  if (task_.goes_back()) entering_.shape(states, lanes_, 2);
  start_front(front_.band(0, states), [](double weight) { return weight; });
  front_.band(states, 1).fill(1);
  has_unsafe_end_ = false;
}

void PlainPass::advance(Run run) {
  if (evidence_.starts_chunk(run.first)) lanes_.evidence(run.first, evidence_.chunk(run.first));
  const Tile predicted = front_.band(0, states_);
  Tile evidence = evidence_.step(run.first);
  Tile filtered = forward_.step(run.first);
  for (std::size_t step = run.first; step < run.end; ++step) {
    absorb(front_, evidence, filtered, divisors_.powers_of_two.data(), least_.data());
    if (step == 0) least_.fill(1);  // the start weights are exact, however small
    if (step + 1 < lanes_.steps())
      transition_->forward(filtered, lanes_.covariates(step + 1), predicted);
    evidence.data += evidence.columns;
    filtered.data += filtered.columns;
  }
  if (!task_.filters()) return;
  if (const auto first = completed_chunk(run)) hand_over(*first, forward_.chunk(*first));
}

void PlainPass::read_front(std::size_t lane, std::span<double> out) const {
  for (std::size_t state = 0; state < states_; ++state) out[state] = std::log(front_(state, lane));
}

double PlainPass::finish_lane(std::size_t lane) {
  const ConstTile last = forward_.step(lanes_.length(lane) - 1);
  double likelihood = 0;
  for (std::size_t state = 0; state < states_; ++state)
    likelihood += last(state, lane) * end_weight(lane, state);
  has_unsafe_end_ |= !(likelihood >= safe_weight && least_[lane] >= safe_weight);
  likelihoods_[lane] = likelihood;
  return std::log(likelihood);
}

// One lane is enough to give up early on; each is checked when it ends.
bool PlainPass::has_failed(std::size_t live_lanes) const {
  return has_unsafe_end_ || (live_lanes > 0 && least_[live_lanes - 1] < safe_weight);
}

// The backward weights share the forward scales, and start from end / likelihood, so that forward
// times backward is the posterior as it stands. They are zero past the end of a lane's window.
void PlainPass::retreat(Run run, LaneRange joining) {
  for (std::size_t step = run.end; step-- > run.first;) {
    const Tile backward = marginals_.step(step);
    if (step + 1 == lanes_.steps()) {
      backward.fill(0);
    } else {
      transition_->backward(entering_.step(step), lanes_.covariates(step + 1), backward);
    }
    for (; joining.first < joining.end; ++joining.first) {
      const double factor = 1 / likelihoods_[joining.first];
      for (std::size_t state = 0; state < states_; ++state)
        backward(state, joining.first) = end_weight(joining.first, state) * factor;
    }
    // Before step 0 the ring has a place that nothing reads.
    weigh(backward, forward_.step(step), evidence_.step(step), entering_.step(step - 1));
  }
}

// A move belongs to the window whose core it leaves.
void PlainPass::count_moves(std::size_t first) {
  const std::size_t moves = std::min(lanes_.chunk_steps(), lanes_.steps() - 1 - first);
  const Tile before = forward_.chunk(first).slice(0, moves * lanes_.width());
  if (moves == 0 || !keep_cores(first, before)) return;
  transition_->accumulate(before, entering_.chunk(first).slice(0, before.columns),
                          lanes_.covariates(first + 1, moves),
                          task_.statistics->transition().moves);
}

}  // namespace baum::scaled
