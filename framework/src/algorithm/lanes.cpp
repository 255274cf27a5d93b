#include "baum/algorithm/lanes.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "baum/base/kernels.hpp"

namespace baum {
namespace {

/// Lays out `sources`, which come longest first and in fours, step by step.
template <typename Value>
void interleave(const Value* values, std::span<const Sequence> sources, std::vector<Value>& out) {
  const std::size_t lanes = sources.size();
  const std::size_t steps = sources.front().length;
  if (out.size() < steps * lanes) out.resize(steps * lanes);
  // A few steps at a time stay in cache, and four lanes at a time make one store.
  constexpr std::size_t stretch = 64;
  for (std::size_t first = 0; first < steps; first += stretch) {
    const std::size_t end = std::min(first + stretch, steps);
    for (std::size_t lane = 0; lane < lanes; lane += 4) {
      const std::array four = {sources[lane], sources[lane + 1], sources[lane + 2],
                               sources[lane + 3]};
      const auto put = [&](std::size_t step, const auto& row_of) {
        const std::array run = {values[row_of(four[0])], values[row_of(four[1])],
                                values[row_of(four[2])], values[row_of(four[3])]};
        std::ranges::copy(run, &out[step * lanes + lane]);
      };
      std::size_t step = first;
      for (; step < std::min(end, four[3].length); ++step)
        put(step, [&](const Sequence& source) { return source.first + step; });
      for (; step < end; ++step)
        put(step, [&](const Sequence& source) {
          return source.first + std::min(step, source.length - 1);
        });
    }
  }
}

}  // namespace

void Lanes::load(const Problem& problem, const Batch& batch, const Cut* cut) {
  problem_ = &problem;
  batch_ = &batch;
  direct_ = dynamic_cast<const DirectProbabilities*>(&problem.model.emission());
  outer_ = problem.model.transition().outer_states();
  const Dataset& data = problem.data;
  lengths_.clear();
  windows_.clear();
  for (const std::size_t index : batch.sequences) {
    lengths_.push_back(data[index].length);
    windows_.push_back(cut != nullptr ? cut->windows[index]
                                      : Window{.sequence = index, .core_end = lengths_.back()});
  }
  is_cut_ = cut != nullptr;
  first_counted_step_ = std::ranges::min(windows_, {}, &Window::core_first).core_first;

  observations_ = arrange(data.observations(), observation_copies_);
  covariates_ = arrange(data.covariates(), covariate_copies_);
  labels_ = arrange(data.labels(), label_copies_);
}

std::size_t Lanes::chunk_steps() const {
  const Model& model = problem_->model;
  const std::size_t in_cache = model.transition().inner_size() <= 8 ? 256 : 128;
  const std::size_t columns = std::max(in_cache, model.emission().preferred_block());
  return std::max<std::size_t>(std::min(std::bit_floor(columns / width()), std::bit_ceil(steps())),
                               2);
}

Block Lanes::arrange(std::span<const Column> columns, std::vector<Column>& copies) {
  if (width() == 1) return {columns, problem_->data[sequence(0)].first, steps()};
  copies.resize(columns.size());
  std::array<Sequence, most_lanes> sources{};
  for (std::size_t lane = 0; lane < width(); ++lane)
    sources[lane] = problem_->data[sequence(std::min(lane, used() - 1))];
  for (std::size_t column = 0; column < columns.size(); ++column) {
    Column& copy = copies[column];
    copy.spec.kind = columns[column].spec.kind;
    copy.has_missing = columns[column].has_missing;
    if (copy.is_symbolic()) {
      interleave(columns[column].symbols.data(), std::span(sources).first(width()), copy.symbols);
    } else {
      interleave(columns[column].numbers().data(), std::span(sources).first(width()), copy.reals);
    }
  }
  return {copies, 0, steps() * width()};
}

Tile Lanes::by_outer_state(std::size_t columns) {
  const std::size_t states = problem_->model.states().size();
  outer_table_.resize(states * columns);
  return as_tile(std::span<double>(outer_table_), states);
}

template <typename Fill>
void Lanes::fill_table(std::size_t first_step, Tile out, double ruled_out, const Fill& fill) {
  const std::size_t first = first_step * width();
  const Tile table = outer_.empty() ? out : by_outer_state(out.columns);
  fill(observations_.slice(first, out.columns), table);
  if (labels_.width() > 0) {
    const std::span<const State> labels = labels_.symbols(0).subspan(first, out.columns);
    for (std::size_t state = 0; state < table.rows; ++state) {
      for (std::size_t n = 0; n < labels.size(); ++n) {
        const bool is_allowed = labels[n] == missing_symbol || labels[n] == State(state);
        table(state, n) = is_allowed ? table(state, n) : ruled_out;
      }
    }
  }
  for (std::size_t inner = 0; inner < outer_.size(); ++inner) {
    std::ranges::copy(table.row(outer_[inner]), out.row(inner).begin());
  }
}

void Lanes::report_not_a_number(std::size_t first_step, ConstTile table, std::size_t state) const {
  const std::span<const double> row = table.row(state);
  const auto n = static_cast<std::size_t>(
      std::ranges::find_if(row, [](double x) { return !(x < HUGE_VAL); }) - row.begin());
  const std::size_t lane = std::min(n % width(), used() - 1);
  const std::size_t step =
      window(lane).offset + std::min(first_step + n / width(), length(lane) - 1);
  throw std::runtime_error(
      cat("the emission ", problem_->model.emission().type(),
          " gave a log density of NaN for state ", quote(problem_->model.states()[state]),
          " at step ", step, " of sequence ", quote(problem_->data.name(sequence(lane))),
          "; if that value is outside its support, the emission should declare so"));
}

void Lanes::log_evidence(std::size_t first_step, Tile out) {
  fill_table(first_step, out, log_zero, [&](const Block& block, Tile table) {
    problem_->model.emission().log_densities(block, table);
    // The kernels would take NaN for an impossible observation, or for nothing at all.
    for (std::size_t state = 0; state < table.rows && direct_ == nullptr; ++state) {
      if (std::isnan(sum(table.row(state)))) report_not_a_number(first_step, table, state);
    }
  });
}

void Lanes::evidence(std::size_t first_step, Tile out, std::span<double> log_divisors) {
  if (direct_ != nullptr) {
    fill_table(first_step, out, 0,
               [this](const Block& block, Tile table) { direct_->probabilities(block, table); });
    return;
  }
  log_evidence(first_step, out);
  shifts_.resize(out.columns);
  exponentiate_columns(out, shifts_);
  const std::size_t lanes = width();
  const std::size_t last_step = first_step + out.columns / lanes;
  for (std::size_t lane = 0; lane < used(); ++lane) {
    double total = 0;
    const Window& core = windows_[lane];
    for (std::size_t step = std::max(first_step, core.core_first);
         step < std::min(last_step, core.core_end); ++step) {
      total += shifts_[(step - first_step) * lanes + lane];
    }
    log_divisors[lane] += total;
  }
}

bool Lanes::keep_cores(std::size_t first_step, Tile table) const {
  if (!is_cut_) return true;
  const std::size_t last_step = first_step + table.columns / width();
  const auto overlaps = [&](const Window& core) {
    return core.core_first < last_step && core.core_end > first_step;
  };
  if (std::ranges::none_of(windows_, overlaps)) return false;
  for (std::size_t lane = 0; lane < used(); ++lane) {
    const Window& core = windows_[lane];
    if (core.core_first <= first_step && core.core_end >= last_step) continue;
    for (std::size_t step = first_step; step < last_step; ++step) {
      if (step >= core.core_first && step < core.core_end) continue;
      for (std::size_t row = 0; row < table.rows; ++row)
        table(row, (step - first_step) * width() + lane) = 0;
    }
  }
  return true;
}

void Lanes::accumulate(std::size_t first_step, ConstTile weights, Statistics& statistics) {
  if (!outer_.empty()) {
    const Tile folded = by_outer_state(weights.columns);
    folded.fill(0);
    for (std::size_t inner = 0; inner < outer_.size(); ++inner) {
      for (std::size_t n = 0; n < weights.columns; ++n)
        folded(outer_[inner], n) += weights(inner, n);
    }
    weights = folded;
  }
  problem_->model.emission().accumulate(observations_.slice(first_step * width(), weights.columns),
                                        weights, statistics.emission());
}

void StepTable::shape(std::size_t states, const Lanes& lanes, Keep keep) {
  constexpr std::size_t cache_line = 8;
  states_ = states;
  lanes_ = lanes.width();
  steps_ = lanes.steps();
  chunk_shift_ = std::countr_zero(lanes.chunk_steps());
  // Rows a power of two apart would all compete for the same few cache sets.
  stride_ = chunk_steps() * lanes_ + cache_line;
  chunk_advance_ = keep == Keep::all ? states * stride_ : 0;

  const std::size_t size = ((steps_ - 1) >> chunk_shift_) * chunk_advance_ + states * stride_;
  if (size <= values_.size()) return;
  require_memory(2.0 * static_cast<double>(size * sizeof(double)),
                 cat("a sequence of ", steps_, " steps with ", states, " states"));
  values_ = Doubles();
  values_.resize(size);
}

}  // namespace baum
