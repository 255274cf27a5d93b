#include "plain_pass.hpp"

#include <cmath>
#include <numbers>

namespace baum::scaled {
namespace {

/// What one weight can lose in one step, times some 2^200.
constexpr double weight_floor = 0x1p-800;

/// States that no edge enters, such as one that only begins a sequence. Their zero weight is exact.
std::vector<std::size_t> unentered_states(const Transition& transition) {
  std::vector<std::size_t> states;
  if (transition.pairs_states()) {
    for (std::size_t state = 1; state <= transition.states().size(); ++state)
      states.push_back(transition.inner_size() - state);
  }
  if (!transition.covariates().empty()) return states;
  const Matrix large(transition.inner_size(), 1, 0x1p900);
  Matrix entered = large;
  transition.forward(large.tile(), {}, entered.tile());
  states.clear();
  for (std::size_t state = 0; state < entered.rows(); ++state) {
    if (entered(state, 0) == 0) states.push_back(state);
  }
  return states;
}

}  // namespace

bool PlainPass::run_while_safe(const Problem& problem, const Batch& batch,
                               std::span<Finding> findings, const Task& task) {
  mode_ = Mode::safe;
  unentered_.clear();
  if (run(problem, batch, findings, task)) return true;
  unentered_ = unentered_states(problem.model.transition());
  return !unentered_.empty() && run(problem, batch, findings, task);
}

bool PlainPass::run_with_bound(const Problem& problem, const Batch& batch,
                               std::span<Finding> findings, const Task& task) {
  const auto is_whole = [](const Window& window) { return window.is_first() && window.is_last(); };
  if (task.filters() || !std::ranges::all_of(batch.windows, is_whole)) return false;
  mode_ = Mode::floored;
  unentered_.clear();
  if (!run(problem, batch, findings, {})) return false;
  mode_ = Mode::bounded;
  return run(problem, batch, findings, task);
}

// The front has the predicted weights, and then a row with the previous step's total.
void PlainPass::prepare(const Problem& problem, const Batch& batch, std::span<Finding> findings) {
  const std::size_t states = problem.model.transition().inner_size();
  load(problem, batch, findings, states + 1, task_.goes_back() ? 2 * states : 0);
  scales_.shape(1, lanes_, kept_chunks_);
  forward_.shape(states, lanes_, kept_chunks_);
  if (task_.goes_back()) {
    evidence_.shape(states, lanes_, kept_chunks_);
    entering_.shape(states, lanes_, 2);
  }
  start_front(front_.band(0, states), [](double weight) { return weight; });
  front_.band(states, 1).fill(1);
  has_unsafe_end_ = false;
}

PlainStep PlainPass::tables_at(std::size_t step, std::ptrdiff_t direction) const {
  const Tile forward = forward_.step(step);
  const bool is_far = kept_chunks_ > 1 && forward.columns > 1;
  return {task_.goes_back() ? evidence_.step(step) : forward, forward, scales_.step(step).data,
          is_far ? direction * static_cast<std::ptrdiff_t>(forward.rows * forward.stride) : 0};
}

void PlainPass::advance(Run run) {
  if (forward_.starts_chunk(run.first))
    lanes_.evidence(run.first, (task_.goes_back() ? evidence_ : forward_).chunk(run.first));
  const Tile predicted = front_.band(0, states_);
  PlainStep tables = tables_at(run.first, 1);
  ConstTile filtered = tables.forward;
  for (std::size_t step = run.first; step < run.end; ++step, tables.move(1)) {
    if (mode_ == Mode::floored) {
      for (double& weight : std::span(front_.data, states_ * front_.columns))
        weight += weight_floor;
    }
    for (const std::size_t state : std::span(unentered_).first(step > 0 ? unentered_.size() : 0)) {
      // The same product, with the zero where it does not look like an underflow.
      std::ranges::fill(front_.row(state), safe_weight);
      std::ranges::fill(tables.evidence.row(state), 0);
    }
    absorb(front_, tables, divisors_.powers_of_two.data(), least_.data());
    if (step == 0) least_.fill(1);  // the start weights are exact, however small
    if (step + 1 < lanes_.steps())
      transition_->forward(filtered, lanes_.covariates(step + 1), predicted);
    filtered.data += filtered.columns;
  }
  if (!task_.filters()) return;
  if (const auto first = completed_chunk(run)) give_marginals(*first, forward_.chunk(*first));
}

void PlainPass::read_front(std::size_t lane, std::span<double> out) const {
  for (std::size_t state = 0; state < states_; ++state) out[state] = std::log(front_(state, lane));
}

double PlainPass::finish_lane(std::size_t lane) {
  const ConstTile last = forward_.step(lanes_.length(lane) - 1);
  double likelihood = 0;
  for (std::size_t state = 0; state < states_; ++state)
    likelihood += last(state, lane) * end_weight(lane, state);
  const double log_likelihood = std::log(likelihood);
  const double power = divisors_.powers_of_two[lane] + std::numbers::log2e * log_likelihood;
  if (mode_ == Mode::floored) floored_powers_[lane] = power;
  const bool is_proved =
      mode_ == Mode::safe ? least_[lane] >= safe_weight : floored_powers_[lane] < power + 1;
  has_unsafe_end_ |= !(is_proved && likelihood >= safe_weight);
  likelihoods_[lane] = likelihood;
  return log_likelihood;
}

// One lane is enough to give up early on; each is checked when it ends.
bool PlainPass::has_failed(std::size_t live_lanes) const {
  return has_unsafe_end_ ||
         (mode_ == Mode::safe && live_lanes > 0 && least_[live_lanes - 1] < safe_weight);
}

// The backward weights share the forward scales, and start from end / likelihood, so that forward
// times backward is the posterior as it stands. They are zero past the end of a lane's window.
void PlainPass::retreat(Run run, LaneRange joining) {
  PlainStep tables = tables_at(run.end - 1, -1);
  Tile backward = marginals_.step(run.end - 1);
  Tile entering = entering_.step(run.end - 1);
  ConstTile entered = entering;
  for (std::size_t step = run.end; step-- > run.first;
       tables.move(-1), backward.data -= backward.columns) {
    if (step + 1 == lanes_.steps()) {
      backward.fill(0);
    } else {
      transition_->backward(entered, lanes_.covariates(step + 1), backward);
    }
    for (; joining.first < joining.end; ++joining.first) {
      const double factor = 1 / likelihoods_[joining.first];
      for (std::size_t state = 0; state < states_; ++state)
        backward(state, joining.first) = end_weight(joining.first, state) * factor;
    }
    // Before step 0 the ring has a place that nothing reads.
    entered.data = entering.data = entering_.step(step - 1).data;
    weigh(backward, tables, entering);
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
