#include "baum/algorithm/lanes.hpp"

#include <bit>
#include <cmath>

#include "baum/base/kernels.hpp"

namespace baum {

void Lanes::load(const Problem& problem, const Batch& batch) {
  const Model& model = problem.model;
  problem_ = &problem;
  paired_ = model.pair_emission();
  const Emission* const plain = paired_ == nullptr ? &model.emission() : nullptr;
  direct_ = dynamic_cast<const DirectProbabilities*>(plain);
  chosen_ = dynamic_cast<const ChosenDensities*>(plain);
  held_ = {};
  outer_ = plain != nullptr ? model.transition().outer_states() : std::span<const State>();
  emitters_ = plain != nullptr ? model.states().size() : model.transition().inner_size();
  windows_ = batch.windows;
  width_ = batch.lanes;
  shifts_.clear();

  const std::size_t in_cache = model.transition().inner_size() <= 4 ? 256 : 128;
  const std::size_t columns = std::max(in_cache, model.emission().preferred_block());
  chunk_steps_ =
      std::max<std::size_t>(std::min(std::bit_floor(columns / width_), std::bit_ceil(steps())), 2);

  std::array<Sequence, most_lanes> all{};
  const std::span<Sequence> rows = std::span(all).first(width_);
  for (std::size_t lane = 0; lane < width_; ++lane)
    rows[lane] = {problem.data[window(lane).sequence].first + window(lane).offset,
                  window(lane).length};
  observations_.open(problem.data.observations(), rows);
  covariates_.open(problem.data.covariates(), rows);
  labels_.open(problem.data.labels(), rows);
}

Tile Lanes::by_outer_state(Tile inner, Scratch<double>& memory) const {
  return outer_.empty() ? inner : memory.flat_tile(problem_->model.states().size(), inner.columns);
}

void Lanes::spread(ConstTile table, Tile out) const {
  for (std::size_t inner = 0; inner < outer_.size(); ++inner)
    std::ranges::copy(table.row(outer_[inner]), out.row(inner).begin());
}

template <typename Fill>
void Lanes::fill_table(std::size_t first_step, Tile table, double ruled_out, const Fill& fill) {
  const std::size_t steps = table.columns / width_;
  fill(observations_.at(first_step, steps));
  if (const Block known = labels_.at(first_step, steps); known.width() > 0) {
    const std::span<const State> labels = known.symbols(0);
    for (std::size_t state = 0; state < table.rows; ++state) {
      const auto own = static_cast<State>(state % problem_->model.states().size());
      for (std::size_t n = 0; n < labels.size(); ++n) {
        const bool is_allowed = labels[n] == missing_symbol || labels[n] == own;
        table(state, n) = is_allowed ? table(state, n) : ruled_out;
      }
    }
  }
}

void Lanes::report_not_a_number(std::size_t first_step, ConstTile table) const {
  for (std::size_t n = 0; n < table.columns; ++n) {
    for (std::size_t state = 0; state < table.rows; ++state) {
      if (table(state, n) < HUGE_VAL) continue;
      const Window& own = window(n % width_);
      throw std::runtime_error(
          cat("the emission ", problem_->model.emission().type(), " gave a log density of ",
              std::isnan(table(state, n)) ? "NaN" : exact(table(state, n)), " for state ",
              quote(problem_->model.states()[state % problem_->model.states().size()]), " at step ",
              own.offset + std::min(first_step + n / width_, own.length - 1), " of sequence ",
              quote(problem_->data.name(own.sequence)),
              "; if that value is outside its support, the emission should declare so"));
    }
  }
}

void Lanes::fill_logs(std::size_t first_step, Tile table) {
  fill_table(first_step, table, log_zero, [&](const Block& block) {
    paired_ != nullptr ? paired_->pair_log_densities(block, table)
                       : problem_->model.emission().log_densities(block, table);
    // The kernels would take NaN for an impossible observation, or for nothing at all.
    if (direct_ == nullptr && !is_below_infinity(table)) report_not_a_number(first_step, table);
  });
}

std::span<double> Lanes::shifts_from(std::size_t first_step, std::size_t columns) {
  shifts_.resize(columns);
  shifts_first_step_ = first_step;
  return shifts_;
}

void Lanes::log_evidence(std::size_t first_step, Tile out) {
  const Tile table = by_outer_state(out, outer_table_);
  fill_logs(first_step, table);
  spread(table, out);
}

void Lanes::log_evidence(std::size_t step, std::span<const State> states, std::span<double> out) {
  if (!outer_.empty()) {
    outer_chosen_.clear();
    for (const State inner : states) outer_chosen_.push_back(outer_[inner]);
    states = outer_chosen_;
  }
  if (step < held_first_step_ || step >= held_first_step_ + held_.columns) {
    // With few states a whole table costs less than a call per step.
    if (chosen_ != nullptr && emitters_ > 32) {
      chosen_->chosen_log_densities(observations_.at(step, 1), states, out);
      const Block known = labels_.at(step, 1);
      const State label = known.width() > 0 ? known.symbols(0)[0] : missing_symbol;
      for (std::size_t index = 0; index < states.size() && label != missing_symbol; ++index)
        out[index] = states[index] == label ? out[index] : log_zero;
      return;
    }
    held_first_step_ = step;
    held_ =
        outer_table_.tile(emitters_, std::min(emitters_ > 32 ? 32 : chunk_steps_, steps() - step));
    fill_logs(step, held_);
  }
  for (std::size_t index = 0; index < states.size(); ++index)
    out[index] = held_(states[index], step - held_first_step_);
}

double Lanes::log_evidence_along(std::span<const State> path) {
  const std::size_t states = problem_->model.states().size();
  double total = 0;
  for (std::size_t first = 0, before = states; first < path.size(); first += chunk_steps_) {
    const Tile table = outer_table_.tile(emitters_, std::min(chunk_steps_, path.size() - first));
    fill_logs(first, table);
    for (std::size_t n = 0; n < table.columns; before = path[first + n++])
      total += table((paired_ != nullptr ? before * states : 0) + path[first + n], n);
  }
  held_ = {};
  return total;
}

void Lanes::evidence(std::size_t first_step, Tile out) {
  const Tile table = by_outer_state(out, outer_table_);
  if (direct_ != nullptr) {
    shifts_.clear();
    fill_table(first_step, table, 0,
               [&](const Block& block) { direct_->probabilities(block, table); });
  } else {
    fill_logs(first_step, table);
    exponentiate_columns(table, shifts_from(first_step, table.columns));
  }
  spread(table, out);
}

void Lanes::evidence(std::size_t first_step, Tile mantissas, Tile exponents) {
  const Tile table = by_outer_state(mantissas, outer_table_);
  const Tile powers = by_outer_state(exponents, outer_exponents_);
  fill_logs(first_step, table);
  exponentiate_columns(table, shifts_from(first_step, table.columns), powers);
  spread(table, mantissas);
  spread(powers, exponents);
}

void Lanes::add_log_divisors(std::size_t first_step, std::size_t end_step, PerLane& totals) const {
  if (shifts_.empty()) return;
  add_rows(
      {&shifts_[(first_step - shifts_first_step_) * width_], end_step - first_step, width_, width_},
      totals.data());
}

void Lanes::accumulate(std::size_t first_step, ConstTile weights, Statistics& statistics) {
  if (!outer_.empty()) {
    const Tile folded = outer_table_.flat_tile(problem_->model.states().size(), weights.columns);
    fold_inner_rows(problem_->model.transition(), weights, folded);
    weights = folded;
  }
  add_observations(problem_->model, observations_.at(first_step, weights.columns / width_), weights,
                   statistics);
}

void add_observations(const Model& model, const Block& observations, ConstTile weights,
                      Statistics& statistics) {
  const PairDensities* const paired = model.pair_emission();
  paired != nullptr ? paired->accumulate_pairs(observations, weights, statistics.emission())
                    : model.emission().accumulate(observations, weights, statistics.emission());
}

void StepTable::shape(std::size_t states, const Lanes& lanes, std::size_t chunks) {
  states_ = states;
  lanes_ = lanes.width();
  steps_ = lanes.steps();
  chunk_shift_ = std::countr_zero(lanes.chunk_steps());
  stride_ = padded_stride<double>(chunk_steps() * lanes_);
  ring_mask_ = std::bit_ceil(chunks) - 1;

  const std::size_t size = chunks * states * stride_;
  if (size > memory_.capacity()) {
    require_memory(2.0 * static_cast<double>(size * sizeof(double)),
                   cat("a sequence of ", steps_, " steps with ", states, " states"));
  }
  values_ = memory_.room_for(size);
}

void require_possible(const Problem& problem, std::span<const double> log_weights) {
  const auto found = std::ranges::find(log_weights, log_zero);
  if (found == log_weights.end()) return;
  const auto sequence = static_cast<std::size_t>(found - log_weights.begin());
  const Transition& transition = problem.model.transition();
  const Batch batch{{Window::whole(problem.data, sequence)}};
  Lanes lanes;
  lanes.load(problem, batch);
  StepTable reachable;  // 0 or log_zero
  reachable.shape(transition.inner_size(), lanes);
  std::vector<double> predicted = transition.start_weights();
  for (double& weight : predicted) weight = std::log(weight);

  for (std::size_t step = 0; step < lanes.steps(); ++step) {
    if (reachable.starts_chunk(step)) lanes.log_evidence(step, reachable.chunk(step));
    const Tile now = reachable.step(step);
    bool is_possible = false;
    for (std::size_t state = 0; state < now.rows; ++state) {
      now(state, 0) = std::min(now(state, 0), predicted[state]) > log_zero ? 0 : log_zero;
      is_possible |= now(state, 0) == 0;
    }
    if (!is_possible) throw ImpossibleSequence(problem.data, sequence, step);
    if (step + 1 < lanes.steps())
      transition.max_forward(now, lanes.covariates(step + 1),
                             as_tile(std::span(predicted), now.rows));
  }
  throw ImpossibleSequence(problem.data, sequence, lanes.steps());
}

}  // namespace baum
