#include "algorithm/clustering.hpp"

#include <cmath>
#include <numeric>

#include "algorithm/arrangement.hpp"
#include "baum/base/k_means.hpp"

namespace baum {
namespace {

constexpr std::size_t symbol_features = 12;
constexpr std::size_t most_points = 3000;
constexpr std::size_t most_sampled_steps = 300'000;
constexpr std::size_t most_cells = 64;
constexpr std::size_t most_arranged = 2000;
constexpr double refined_share = 0.6;
/// In robust deviations: where clipped values end, and how wide a column must be to need that.
constexpr double clipped_reach = 3;

/// A lagged column tells most as the change since then.
double value_at(std::span<const Column> columns, std::size_t column, std::size_t row) {
  const ColumnSpec& spec = columns[column].spec;
  const double value = columns[column].numbers()[row];
  return spec.lag == 0 ? value : columns[column - spec.source_offset].numbers()[row] - value;
}

ColumnSummary summarise_changes(const Dataset& data, std::size_t column) {
  Column changes;
  const std::size_t stride = data.steps() / most_points + 1;
  for (const Sequence& sequence : data.sequences()) {
    for (std::size_t step = sequence.length / 2 % stride; step < sequence.length; step += stride)
      changes.reals.push_back(value_at(data.observations(), column, sequence.first + step));
  }
  const Dataset sample({.observations = {changes}}, std::array{changes.size()});
  return sample.summarise(sample.observations())[0];
}

}  // namespace

void WindowClusters::choose_scales(Random& random) {
  std::optional<bool> clips;
  for (ColumnSummary& column : data_.summarise(data_.observations())) {
    if (column.spec.lag > 0) column = summarise_changes(data_, scales_.size());
    Scale scale{column.mean, column.variance > 0 ? std::sqrt(column.variance) : 1};
    // Far values may be a state of their own or outliers that hide the states, so restarts try
    // both.
    if (column.robust_deviation > 0 && scale.unit > clipped_reach / 2 * column.robust_deviation) {
      if (!clips) clips = random.below(2) == 0;
      if (*clips) scale = {column.median, column.robust_deviation, clipped_reach};
    }
    if (column.spec.kind == ColumnKind::symbol) {
      scale.directions = Matrix(column.spec.symbols->size(), symbol_features);
      for (double& value : scale.directions.flat()) {
        value = random.normal() / std::sqrt(symbol_features);
      }
    }
    width_ += column.spec.kind == ColumnKind::symbol ? symbol_features : 2;
    scales_.push_back(std::move(scale));
  }
}

WindowClusters::WindowClusters(const Dataset& data, std::size_t cells, Random& random)
    : data_(data), window_(1) {
  choose_scales(random);
  features_.resize(width_);
  centres_ = Matrix(cells, width_);
  const Matrix points = sample_windows(random);
  k_means::place(points, std::vector<bool>(cells), random, centres_);
  k_means::refine(points, std::vector<bool>(cells), centres_);
}

WindowClusters::WindowClusters(const Problem& problem, std::size_t window, Random& random)
    : data_(problem.data), window_(window) {
  const std::size_t states = problem.model.states().size();
  const std::size_t modes = problem.model.emission().modes();
  if (window > 1 && modes > 1 && random.below(4) > 0) {
    width_ = std::min(2 * states * modes, most_cells);
    cells_ = std::make_unique<WindowClusters>(data_, width_, random);
  } else {
    choose_scales(random);
  }
  features_.resize(width_);
  centres_ = Matrix(states, width_);
  const Matrix points = sample_windows(random);
  const std::vector<bool> labelled = place_labelled_centres();
  k_means::place(points, labelled, random, centres_);
  // Refined centres tend to agree from one restart to the next, so some restarts go without.
  if (random.uniform() < refined_share) k_means::refine(points, labelled, centres_);
  const Transition& transition = problem.model.transition();
  const bool is_sparse =
      transition.outer_states().empty() && problem.model.has_few_edges(states * states - 1);
  if (!is_sparse || !data_.labels().empty() || states > most_arranged) return;
  if (data_.steps() / window_ <= most_sampled_steps && goes_one_way(transition) &&
      random.below(2) == 0) {
    cut_sequences();
  } else {
    arrange_centres(transition, random);
  }
}

void WindowClusters::cut_sequences() {
  for (const Sequence& sequence : data_.sequences()) {
    Matrix windows((sequence.length - 1) / window_ + 1, width_);
    for (std::size_t index = 0; index < windows.rows(); ++index)
      describe(sequence, index * window_, windows.row(index));
    cuts_[sequence.first] = change_points(windows, centres_.rows());
  }
}

// Where it matters which states are neighbours, it matters which cluster each gets.
void WindowClusters::arrange_centres(const Transition& transition, Random& random) {
  const std::size_t size = centres_.rows();
  Matrix moves(size, size);
  std::vector<double> times(size);
  std::vector<double> counts(size, 1e-9);
  // A brief visit may be a move or only noise, so restarts differ in how brief a one counts.
  const std::size_t least_run = 1 + random.below(window_ == 1 ? 6 : 2);
  for (std::size_t seen = 0; const Sequence& sequence : data_.sequences()) {
    State settled = missing_symbol;
    State before = missing_symbol;
    for (std::size_t step = 0, run = 0; step < sequence.length && seen < most_sampled_steps;
         step += window_, ++seen) {
      const State now = state_at(sequence, step);
      run = now == std::exchange(before, now) ? run + 1 : 1;
      if (run < least_run) continue;
      if (now != settled && settled != missing_symbol) ++moves(settled, now);
      settled = now;
      times[now] += static_cast<double>(step) / static_cast<double>(sequence.length);
      ++counts[now];
    }
  }
  described_row_ = -1;

  std::vector<std::size_t> order(size);
  std::ranges::iota(order, 0);
  const double choice = random.uniform();
  if (choice < 0.5) {
    order = arrange(moves, transition, random);
  } else {  // by when they come, or else by level
    std::ranges::stable_sort(order, {}, [&](std::size_t own) {
      return choice < 0.85 ? times[own] / counts[own] : centres_(own, 0);
    });
  }
  const Matrix before = centres_;
  for (std::size_t state = 0; state < size; ++state)
    std::ranges::copy(before.row(order[state]), centres_.row(state).begin());
}

void WindowClusters::describe(const Sequence& sequence, std::size_t step,
                              std::span<double> features) const {
  const std::size_t first = step - step % window_;
  const std::size_t end = sequence.first + std::min(first + window_, sequence.length);
  std::ranges::fill(features, 0);
  if (cells_) {
    const std::size_t steps = end - sequence.first - first;
    for (std::size_t own = first; own < first + steps; ++own)
      ++features[cells_->state_at(sequence, own)];
    // Square roots keep a state's commonest mode from hiding its others.
    for (double& feature : features) feature = std::sqrt(feature / static_cast<double>(steps));
  }
  for (std::size_t column = 0; column < scales_.size(); ++column) {
    const Scale& scale = scales_[column];
    const Column& values = data_.observations()[column];
    const bool is_symbolic = values.is_symbolic();
    const std::span<double> own = features.first(is_symbolic ? symbol_features : 2);
    features = features.subspan(own.size());
    double present = 0;
    for (std::size_t row = sequence.first + first; row < end; ++row) {
      if (is_symbolic) {
        const Symbol symbol = values.symbols[row];
        if (symbol == missing_symbol) continue;
        std::ranges::transform(own, scale.directions.row(symbol), own.begin(), std::plus());
      } else {
        const double value =
            std::clamp((value_at(data_.observations(), column, row) - scale.mean) / scale.unit,
                       -scale.reach, scale.reach);
        if (std::isnan(value)) continue;
        own[0] += value;
        own[1] += value * value;
      }
      ++present;
    }
    for (double& feature : own) feature /= std::max(present, 1.0);
    // A window's spread tells apart states that differ only in variance.
    if (!is_symbolic) own[1] = std::sqrt(std::max(0.0, own[1] - own[0] * own[0]));
  }
}

Matrix WindowClusters::sample_windows(Random& random) const {
  std::vector<double> steps_so_far;
  for (const Sequence& sequence : data_.sequences()) {
    const double before = steps_so_far.empty() ? 0 : steps_so_far.back();
    steps_so_far.push_back(before + static_cast<double>(sequence.length));
  }
  const std::size_t affordable = std::min(2 * data_.steps(), most_sampled_steps) / window_;
  Matrix points(std::max(std::min(affordable, most_points), 10 * centres_.rows()), width_);
  for (std::size_t point = 0; point < points.rows(); ++point) {
    const Sequence& sequence = data_[random.pick(steps_so_far)];
    describe(sequence, random.below(sequence.length), points.row(point));
  }
  return points;
}

std::vector<bool> WindowClusters::place_labelled_centres() {
  k_means::Averages averages(centres_);
  for (const Column& labels : data_.labels()) {
    for (const Sequence& sequence : data_.sequences()) {
      for (std::size_t step = 0; step < sequence.length; ++step) {
        const State state = labels.symbols[sequence.first + step];
        if (state == missing_symbol) continue;
        state_at(sequence, step);  // for its features
        averages.add(state, features_);
      }
    }
  }
  described_row_ = -1;
  return averages.move(centres_);
}

State WindowClusters::state_at(const Sequence& sequence, std::size_t step) {
  if (!cuts_.empty()) {
    const std::vector<std::size_t>& cuts = cuts_[sequence.first];
    return static_cast<State>(std::ranges::upper_bound(cuts, step / window_) - cuts.begin());
  }
  if (const std::size_t row = sequence.first + step - step % window_; row != described_row_) {
    describe(sequence, step, features_);
    described_row_ = row;
    described_state_ = static_cast<State>(k_means::nearest(centres_, features_));
  }
  if (!cells_) return described_state_;
  // A window that spans a change of state would lend each state the other's modes.
  const State cell = cells_->state_at(sequence, step);
  State likeliest = described_state_;
  for (State state = 0; state < static_cast<State>(centres_.rows()); ++state)
    likeliest = centres_(state, cell) > centres_(likeliest, cell) ? state : likeliest;
  return centres_(likeliest, cell) > 1.5 * centres_(described_state_, cell) ? likeliest
                                                                            : described_state_;
}

}  // namespace baum
