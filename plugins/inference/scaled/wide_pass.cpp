#include "wide_pass.hpp"

#include <cmath>
#include <numbers>

namespace baum::scaled {
namespace {

double exponent_of(double weight) { return std::logb(weight); }
double mantissa_of(double weight) {
  return weight == 0 ? 0 : std::scalbn(weight, -std::ilogb(weight));
}

}  // namespace

void WidePass::prepare(const Problem& problem, const Batch& batch, std::span<Finding> findings) {
  const Model& model = problem.model;
  const std::size_t states = model.transition().inner_size();
  load(problem, batch, findings, 2 * states, task_.goes_back() ? bands * states : 0);
  fixed_edges_ = model.transition().covariates().empty() ? &model.edges() : nullptr;
  kept_.shape(bands * states, lanes_, kept_chunks_);
  start_front(band(front_, mantissas), mantissa_of);
  start_front(band(front_, exponents), exponent_of);
  last_ = Matrix(batch.lanes, states);
  if (!task_.goes_back()) return;
  later_ = Matrix(states, batch.lanes);
  if (fixed_edges_ != nullptr)
    uses_ = Matrix(fixed_edges_->size(), std::min(batch.lanes, widest_vector));
}

// The batch's last step has no move. Any edges will do there, since nothing comes back along them.
Block WidePass::covariates_after(std::size_t step, std::size_t lane) {
  return lanes_.covariates(std::min(step + 1, lanes_.steps() - 1)).slice(lane, 1);
}

WideRun WidePass::alone(std::size_t step, std::size_t lane) {
  own_edges_.build(*transition_, covariates_after(step, lane));
  return {&own_edges_, kept_.step(step).slice(lane, 1), 0, step, 1};
}

void WidePass::advance(Run run) {
  if (kept_.starts_chunk(run.first)) {
    const Tile chunk = kept_.chunk(run.first);
    lanes_.evidence(run.first, band(chunk, mantissas), band(chunk, exponents));
  }
  double* const powers = divisors_.powers_of_two.data();
  if (fixed_edges_ != nullptr) {
    advance_wide(
        {fixed_edges_, kept_.step(run.first), lanes_.width(), run.first, run.end - run.first},
        front_, powers);
  } else {
    for (std::size_t step = run.first; step < run.end; ++step) {
      for (std::size_t lane = 0; lane < lanes_.used() && step < lanes_.length(lane); ++lane)
        advance_wide(alone(step, lane), front_.slice(lane, 1), powers + lane);
    }
  }
  if (!task_.filters()) return;
  if (const auto first = completed_chunk(run)) {
    const Tile chunk = kept_.chunk(*first);
    narrow(band(chunk, mantissas), band(chunk, exponents), marginals_.chunk(*first));
    give_marginals(*first, marginals_.chunk(*first));
  }
}

void WidePass::read_front(std::size_t lane, std::span<double> out) const {
  for (std::size_t state = 0; state < states_; ++state)
    out[state] = std::log(front_(state, lane)) + std::numbers::ln2 * front_(states_ + state, lane);
}

double WidePass::finish_lane(std::size_t lane) {
  const Tile now = kept_.step(lanes_.length(lane) - 1);
  const std::span<double> marginals = last_.row(lane);
  for (std::size_t state = 0; state < states_; ++state) {
    const double ending = end_weight(lane, state);
    marginals[state] = now(states_ + state, lane) + (ending == 1 ? 0 : std::log2(ending));
  }
  const double top = *std::ranges::max_element(marginals);
  if (top == log_zero) {
    std::ranges::fill(marginals, 0);
    return log_zero;
  }
  for (std::size_t state = 0; state < states_; ++state) {
    const double gap = marginals[state] - top;
    marginals[state] = gap < -1000 ? 0 : now(state, lane) * std::exp2(gap);
  }
  const double total = sum(marginals);
  for (double& share : marginals) share /= total;
  return std::log(total) + std::numbers::ln2 * top;
}

void WidePass::retreat(Run run, LaneRange joining) {
  if (joining.first < joining.end) {
    --run.end;
    retreat_over({run.end, run.end + 1});
    const Tile marginals = marginals_.step(run.end);
    for (std::size_t lane = joining.first; lane < joining.end; ++lane) {
      for (std::size_t state = 0; state < states_; ++state)
        marginals(state, lane) = later_(state, lane) = last_(lane, state);
    }
  }
  if (run.first < run.end) retreat_over(run);
}

// A move belongs to the window whose core it leaves.
void WidePass::retreat_over(Run run) {
  PerLane counted{};
  for (std::size_t lane = 0; lane < lanes_.used(); ++lane) {
    const Window& window = lanes_.window(lane);
    counted[lane] = run.first >= window.core_first && run.first < window.core_end ? 1 : 0;
  }
  if (fixed_edges_ != nullptr) {
    retreat_wide(
        {fixed_edges_, kept_.step(run.first), lanes_.width(), run.first, run.end - run.first},
        later_.tile(), marginals_.step(run.first), counted.data(), uses_.tile());
    return;
  }
  for (std::size_t step = run.end; step-- > run.first;) {
    marginals_.step(step).fill(0);
    for (std::size_t lane = 0; lane < lanes_.used() && step + 1 < lanes_.length(lane); ++lane) {
      const WideRun one = alone(step, lane);
      uses_ = Matrix(own_edges_.size(), 1);
      retreat_wide(one, later_.tile().slice(lane, 1), marginals_.step(step).slice(lane, 1),
                   &counted[lane], uses_.tile());
      if (task_.statistics != nullptr) add_uses(own_edges_, covariates_after(step, lane));
    }
  }
}

void WidePass::count_moves(std::size_t first) {
  if (first == back_to_ && fixed_edges_ != nullptr) add_uses(*fixed_edges_, {});
}

void WidePass::add_uses(const EdgeTable& edges, const Block& covariates) {
  const std::span<double> moves = task_.statistics->transition().moves;
  std::size_t index = 0;
  for (State to = 0; to < static_cast<State>(states_); ++to) {
    for (const EdgeTable::Incoming& edge : edges.into(to)) {
      const double uses = sum(uses_.row(index++));
      if (uses > 0) transition_->count(edge.from, to, uses, covariates, moves);
    }
  }
}

}  // namespace baum::scaled
