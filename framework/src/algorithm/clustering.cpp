#include "algorithm/clustering.hpp"

#include <cmath>
#include <numeric>

namespace baum {
namespace {

constexpr std::size_t symbol_features = 12;
constexpr std::size_t most_points = 3000;
constexpr std::size_t most_sampled_steps = 300'000;
constexpr int refinements = 8;
constexpr double refined_share = 0.6;
constexpr int seed_candidates = 4;

double squared_distance(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                               [](double x, double y) { return (x - y) * (x - y); });
}

void add_to(std::span<double> total, std::span<const double> values) {
  std::ranges::transform(total, values, total.begin(), std::plus());
}

/// Sets each centre that has members to their mean.
void average_into(Matrix& centres, const Matrix& sums, const std::vector<double>& members) {
  for (std::size_t state = 0; state < centres.rows(); ++state) {
    if (members[state] == 0) continue;
    std::ranges::transform(sums.row(state), centres.row(state).begin(),
                           [&](double total) { return total / members[state]; });
  }
}

}  // namespace

WindowClusters::WindowClusters(const Problem& problem, std::size_t window, Random& random)
    : data_(problem.data), window_(window) {
  for (const ColumnSummary& column : data_.summarise(data_.observations())) {
    Scale scale{column.mean, column.variance > 0 ? std::sqrt(column.variance) : 1};
    if (column.spec.kind == ColumnKind::symbol) {
      scale.directions = Matrix(column.spec.symbols->size(), symbol_features);
      for (double& value : scale.directions.flat()) {
        value = random.normal() / std::sqrt(symbol_features);
      }
    }
    width_ += column.spec.kind == ColumnKind::symbol ? symbol_features : 2;
    scales_.push_back(std::move(scale));
  }
  features_.resize(width_);
  centres_ = Matrix(problem.model.states().size(), width_);
  const Matrix points = sample_windows(random);
  const std::vector<bool> labelled = place_labelled_centres();
  place_other_centres(points, labelled, random);
  // Refined centres tend to agree from one restart to the next, so some restarts go without.
  if (random.uniform() < refined_share) refine_centres(points, labelled);
  // Where it matters which states are neighbours, neighbouring levels are a good guess.
  if (!problem.model.transition().treats_states_alike() && data_.labels().empty() &&
      random.below(2) == 0)
    sort_centres();
}

void WindowClusters::sort_centres() {
  std::vector<std::vector<double>> rows;
  for (std::size_t state = 0; state < centres_.rows(); ++state)
    rows.emplace_back(centres_.row(state).begin(), centres_.row(state).end());
  std::ranges::sort(rows);
  for (std::size_t state = 0; state < rows.size(); ++state)
    std::ranges::copy(rows[state], centres_.row(state).begin());
}

void WindowClusters::describe(const Sequence& sequence, std::size_t step,
                              std::span<double> features) const {
  const std::size_t first = step - step % window_;
  const std::size_t end = sequence.first + std::min(first + window_, sequence.length);
  std::ranges::fill(features, 0);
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
        add_to(own, scale.directions.row(symbol));
      } else {
        const double value = (values.numbers()[row] - scale.mean) / scale.unit;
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
  Matrix sums(centres_.rows(), width_);
  std::vector<double> members(centres_.rows());
  for (const Column& labels : data_.labels()) {
    for (const Sequence& sequence : data_.sequences()) {
      for (std::size_t step = 0; step < sequence.length; ++step) {
        const State state = labels.symbols[sequence.first + step];
        if (state == missing_symbol) continue;
        state_at(sequence, step);  // for its features
        add_to(sums.row(state), features_);
        ++members[state];
      }
    }
  }
  described_row_ = -1;
  average_into(centres_, sums, members);
  return {members.begin(), members.end()};
}

// Greedy k-means++: of a few points drawn far from the centres so far, the one that helps most.
void WindowClusters::place_other_centres(const Matrix& points, const std::vector<bool>& placed,
                                         Random& random) {
  std::vector<double> distances(points.rows(), HUGE_VAL);
  const auto nearer = [&](std::span<const double> centre) {
    std::vector<double> result = distances;
    for (std::size_t point = 0; point < points.rows(); ++point) {
      result[point] = std::min(result[point], squared_distance(points.row(point), centre));
    }
    return result;
  };
  for (std::size_t state = 0; state < centres_.rows(); ++state) {
    if (placed[state]) distances = nearer(centres_.row(state));
  }
  std::vector<double> totals(points.rows());
  for (std::size_t state = 0; state < centres_.rows(); ++state) {
    if (placed[state]) continue;
    std::partial_sum(distances.begin(), distances.end(), totals.begin());
    const bool is_weighted = totals.back() > 0 && std::isfinite(totals.back());
    std::vector<double> best;
    for (int candidate = 0; candidate < (is_weighted ? seed_candidates : 1); ++candidate) {
      const auto centre =
          points.row(is_weighted ? random.pick(totals) : random.below(points.rows()));
      std::vector<double> trial = nearer(centre);
      if (!best.empty() && sum(trial) >= sum(best)) continue;
      best = std::move(trial);
      std::ranges::copy(centre, centres_.row(state).begin());
    }
    distances = std::move(best);
  }
}

void WindowClusters::refine_centres(const Matrix& points, const std::vector<bool>& fixed) {
  for (int round = 0; round < refinements; ++round) {
    Matrix sums(centres_.rows(), width_);
    std::vector<double> members(centres_.rows());
    for (std::size_t point = 0; point < points.rows(); ++point) {
      const State state = nearest(points.row(point));
      if (fixed[state]) continue;
      add_to(sums.row(state), points.row(point));
      ++members[state];
    }
    average_into(centres_, sums, members);
  }
}

State WindowClusters::nearest(std::span<const double> features) const {
  State best = 0;
  double least = HUGE_VAL;
  for (std::size_t state = 0; state < centres_.rows(); ++state) {
    if (const double distance = squared_distance(features, centres_.row(state)); distance < least) {
      least = distance;
      best = static_cast<State>(state);
    }
  }
  return best;
}

State WindowClusters::state_at(const Sequence& sequence, std::size_t step) {
  if (const std::size_t row = sequence.first + step - step % window_; row != described_row_) {
    describe(sequence, step, features_);
    described_row_ = row;
    described_state_ = nearest(features_);
  }
  return described_state_;
}

}  // namespace baum
