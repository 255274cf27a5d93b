#include "baum/algorithm/lane_pass.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace baum {
namespace {

constexpr std::size_t leg_values = 48 << 10;  // which stay in the second cache

}  // namespace

LanePass::~LanePass() = default;

void LanePass::load(const Problem& problem, const Batch& batch, std::span<Finding> findings,
                    std::size_t front_rows, std::size_t kept_rows) {
  transition_ = &problem.model.transition();
  states_ = transition_->inner_size();
  start_ = transition_->start_weights();
  end_ = transition_->end_weights();
  findings_ = findings;
  lanes_.load(problem, batch);
  front_ = {front_memory_.room_for(front_rows * batch.lanes), front_rows, batch.lanes, batch.lanes};

  marks_.clear();
  every_core_ = {0, SIZE_MAX};
  some_core_ = {SIZE_MAX, 0};
  for (std::size_t lane = 0; lane < lanes_.used(); ++lane) {
    const Window& window = lanes_.window(lane);
    finding(lane) = {};
    some_core_ = {std::min(some_core_.first, window.core_first),
                  std::max(some_core_.end, window.core_end)};
    if (window.is_first() && window.is_last()) continue;
    finding(lane).seams = std::make_unique<Finding::Seams>();
    every_core_.first = std::max(every_core_.first, window.core_first);
    if (!window.is_first()) marks_.push_back({window.core_first, lane, false});
    if (window.is_last()) continue;
    every_core_.end = std::min(every_core_.end, window.core_end);
    marks_.push_back({window.core_end, lane, true});
  }
  std::ranges::sort(marks_, {}, &Mark::step);
  back_to_ = some_core_.first - some_core_.first % lanes_.chunk_steps();
  plan_legs(kept_rows);
}

void LanePass::plan_legs(std::size_t kept_rows) {
  const std::size_t chunks = (lanes_.steps() - 1) / lanes_.chunk_steps() + 1;
  const std::size_t chunk_values = kept_rows * lanes_.width() * lanes_.chunk_steps();
  kept_chunks_ = kept_rows == 0 ? 1 : chunks;
  leg_steps_ = std::bit_ceil(chunks) * lanes_.chunk_steps();
  if (chunks * chunk_values <= most_kept_values(states_, lanes_.width())) return;
  // About as many legs as each has steps need the least memory together.
  const auto least = static_cast<std::size_t>(std::sqrt(lanes_.steps())) / lanes_.chunk_steps();
  kept_chunks_ = std::bit_floor(std::max({least, leg_values / chunk_values, std::size_t{1}}));
  leg_steps_ = kept_chunks_ * lanes_.chunk_steps();
  checkpoints_.resize(((lanes_.steps() - 1) / leg_steps_ + 1) * whole_front().size());
}

std::span<double> LanePass::checkpoint(std::size_t step) {
  return std::span(checkpoints_)
      .subspan(step / leg_steps_ * whole_front().size(), whole_front().size());
}

void LanePass::start_front(Tile rows, double (*form)(double)) const {
  const double guess = form(1 / static_cast<double>(states_));
  for (std::size_t state = 0; state < states_; ++state)
    std::ranges::fill(rows.row(state), form(start_[state]));
  for (std::size_t lane = 0; lane < lanes_.width() && !marks_.empty(); ++lane) {
    if (lanes_.window(lane).offset > 0) rows.slice(lane, 1).fill(guess);
  }
}

double LanePass::log_divisor(std::size_t lane) const {
  return divisors_.logs[lane] + std::numbers::ln2 * divisors_.powers_of_two[lane];
}

Finding::Seam& LanePass::seam(const Mark& mark) const {
  Finding::Seams& seams = *finding(mark.lane).seams;
  return mark.is_end ? seams.at_end : seams.at_first;
}

// Where a seam holds, its two sides are proportional, so any one entry measures the weight there.
void LanePass::cross(const Mark& mark) {
  std::vector<double>& predicted = seam(mark).predicted;
  predicted.resize(states_);
  read_front(mark.lane, predicted);
  const double top = *std::ranges::max_element(predicted);
  if (mark.is_end) {
    finding(mark.lane).log_weight = log_divisor(mark.lane) + top;
  } else {
    divisors_.logs[mark.lane] = top == log_zero ? 0 : -top;
    divisors_.powers_of_two[mark.lane] = 0;
  }
}

bool LanePass::go_forward() {
  divisors_ = {};
  auto mark = marks_.begin();
  for (std::size_t step = 0, live = lanes_.used(); live > 0;) {
    for (; mark != marks_.end() && mark->step == step; ++mark) cross(*mark);
    if (leg_steps_ < lanes_.steps() && (step & (leg_steps_ - 1)) == 0)
      std::ranges::copy(whole_front(), checkpoint(step).begin());
    const std::size_t end =
        std::min({(step | (lanes_.chunk_steps() - 1)) + 1, lanes_.length(live - 1),
                  mark == marks_.end() ? SIZE_MAX : mark->step});
    advance({step, end});
    lanes_.add_log_divisors(step, end, divisors_.logs);
    for (step = end; live > 0 && lanes_.length(live - 1) == step;) {
      const double ending = finish_lane(--live);
      if (lanes_.window(live).is_last() || ending == log_zero)
        finding(live).log_weight = log_divisor(live) + ending;
    }
    if (has_failed(live)) return false;
  }
  return true;
}

void LanePass::go_back() {
  const std::size_t chunk = lanes_.chunk_steps();
  std::size_t kept_from = (lanes_.steps() - 1) & ~(leg_steps_ - 1);
  auto mark = marks_.rbegin();
  for (std::size_t end = lanes_.steps(), joined = 0; end > back_to_;) {
    if (end == kept_from) {
      kept_from -= leg_steps_;
      std::ranges::copy(checkpoint(kept_from), whole_front().begin());
      for (std::size_t first = kept_from; first < end; first += chunk)
        advance({first, first + chunk});
    }
    const std::size_t before = joined;
    while (joined < lanes_.used() && lanes_.length(joined) == end) ++joined;
    const std::size_t first =
        std::max({(end - 1) & ~(chunk - 1), joined < lanes_.used() ? lanes_.length(joined) : 0,
                  mark == marks_.rend() ? 0 : mark->step});
    retreat({first, end}, {before, joined});
    for (; mark != marks_.rend() && mark->step == first; ++mark) {
      seam(*mark).posterior.resize(states_);
      read_posterior(first, mark->lane, seam(*mark).posterior);
    }
    if ((first & (chunk - 1)) == 0) finish_chunk(first);
    end = first;
  }
}

std::optional<std::size_t> LanePass::completed_chunk(Run run) const {
  if (run.end % lanes_.chunk_steps() != 0 && run.end < lanes_.steps()) return {};
  return run.first - run.first % lanes_.chunk_steps();
}

void LanePass::hand_over(std::size_t first, ConstTile table, const MarginalSink& sink) {
  const Tile by_step = by_step_.flat_tile(table.columns, states_);
  transpose(table, by_step);
  const std::size_t width = lanes_.width();
  const std::size_t steps = table.columns / width;
  for (std::size_t lane = 0; lane < lanes_.used(); ++lane) {
    const Window& window = lanes_.window(lane);
    const std::size_t from = std::max(first, window.core_first);
    const std::size_t end = std::min(first + steps, window.core_end);
    if (from >= end) continue;
    sink(window.sequence, window.offset + from,
         {&by_step((from - first) * width + lane, 0), end - from, states_, width * states_});
  }
}

bool LanePass::keep_cores(std::size_t first, Tile table) const {
  if (first >= some_core_.end) return false;
  const std::size_t end = first + table.columns / lanes_.width();
  if (first >= every_core_.first && end <= every_core_.end) return true;
  for (std::size_t lane = 0; lane < lanes_.used(); ++lane) {
    const Window& window = lanes_.window(lane);
    if (window.core_first <= first && window.core_end >= end) continue;
    for (std::size_t step = first; step < end; ++step) {
      if (step >= window.core_first && step < window.core_end) continue;
      double* const column = &table(0, (step - first) * lanes_.width() + lane);
      for (std::size_t row = 0; row < table.rows; ++row) column[row * table.stride] = 0;
    }
  }
  return true;
}

}  // namespace baum
