#include <cmath>
#include <numbers>

#include "baum/base/kernels.hpp"
#include "pass.hpp"

namespace baum::scaled {

using Keep = StepTable::Keep;

void Pass::forward(const Problem& problem, const Batch& batch, Goal goal, SeamRecord* seams) {
  seams_ = seams;
  transition_ = &problem.model.transition();
  start_ = transition_->start_weights();
  end_ = transition_->end_weights();
  if (goal == Goal::filter) std::ranges::fill(end_, 1);
  lanes_.load(problem, batch, seams != nullptr ? &seams->cut : nullptr);
  marks_ = seam_marks(lanes_.windows());

  const Keep for_backward = goal == Goal::smooth ? Keep::all : Keep::last_chunk;
  evidence_.shape(start_.size(), lanes_, for_backward);
  scales_.shape(1, lanes_, for_backward);
  forward_.shape(start_.size(), lanes_, goal == Goal::score ? Keep::last_chunk : Keep::all);

  const FlushSubnormals flush;
  // A bound on lost weight cannot be carried across a seam, so windows get no second try.
  if (run_forward(false)) return;
  if (seams != nullptr) return likelihoods_.fill(0);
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
  log_scales_.fill(0);
  likelihoods_.fill(0);
  for (std::size_t state = 0; state < start_.size(); ++state) {
    for (std::size_t lane = 0; lane < lanes_.width(); ++lane) {
      forward_.step(0)(state, lane) =
          lanes_.window(lane).is_first ? start_[state] : 1 / static_cast<double>(start_.size());
    }
  }
  if (bounded) lost_.step(0).fill(0);

  std::size_t live = lanes_.used();
  auto mark = marks_.begin();
  for (std::size_t step = 0; live > 0; ++step) {
    if (evidence_.starts_chunk(step)) {
      const auto least = std::span(running_.least).first(live);
      if (!bounded && step > 0 && *std::ranges::min_element(least) < safe_weight) return false;
      lanes_.evidence(step, evidence_.chunk(step), log_divisors_);
    }
    double* const scales = scales_.step(step).data;
    predict(forward_, step);
    for (; mark != marks_.end() && mark->step == step; ++mark) cross_seam(*mark);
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

double Pass::log_unscaled(double total, std::size_t lane) const {
  return std::log(total) + std::numbers::ln2 * static_cast<double>(running_.exponents[lane]);
}

// Predicted weights are compared, not filtered ones, because those alone are known to be safe.
void Pass::cross_seam(const SeamMark& mark) {
  const std::span<double> predicted =
      (mark.is_end ? seams_->predicted_at_end : seams_->predicted_at_first)
          .row(sequence(mark.lane));
  copy_lane(forward_.step(mark.step), mark.lane, predicted);
  log_scales_[mark.lane] += (mark.is_end ? 1 : -1) * log_unscaled(sum(predicted), mark.lane);
}

void Pass::finish_lane(std::size_t lane, bool bounded) {
  const auto ending = [&](StepTable& table) {
    const ConstTile last = table.step(lanes_.length(lane) - 1);
    double total = 0;
    for (std::size_t state = 0; state < last.rows; ++state)
      total += last(state, lane) * end_weight(lane, state);
    return total;
  };
  const double likelihood = ending(forward_);
  const bool is_proved = bounded
                             ? running_.is_bounded[lane] > 0 &&
                                   ending(lost_) + underflow_bound <= tolerable_loss * likelihood
                             : running_.least[lane] >= safe_weight && likelihood >= safe_weight;
  if (!is_proved) return;
  likelihoods_[lane] = likelihood;
  if (lanes_.window(lane).is_last) log_scales_[lane] += log_unscaled(likelihood, lane);
}

}  // namespace baum::scaled
