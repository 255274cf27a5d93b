#include "groups.hpp"

#include "baum/base/k_means.hpp"
#include "baum/data/dataset.hpp"

namespace baum::mixture {
namespace {

constexpr std::size_t points_per_group = 100;
constexpr int attempts = 4;
constexpr double shared_by_all = 0.02;

/// An observation counts for its likeliest state alone.
std::size_t likeliest(ConstTile weights, std::size_t n) {
  std::size_t best = 0;
  for (std::size_t state = 1; state < weights.rows; ++state)
    best = weights(state, n) > weights(best, n) ? state : best;
  return best;
}

void copy_point(const Block& observations, std::size_t n, std::span<double> point) {
  for (std::size_t column = 0; column < point.size(); ++column)
    point[column] = observations.value(column, n);
}

}  // namespace

Groups::Groups(const WeightedData& data, std::size_t states, std::size_t count, Random& random)
    : count_(count) {
  // A reservoir for each state keeps an even sample of what it has seen.
  const std::size_t room = points_per_group * count;
  std::vector<Matrix> kept(states);
  std::vector<std::size_t> seen(states);
  data([&](const Block& observations, ConstTile weights) {
    for (std::size_t n = 0; n < observations.size(); ++n) {
      const std::size_t state = likeliest(weights, n);
      if (seen[state]++ == 0) kept[state] = Matrix(room, observations.width());
      const std::size_t place = seen[state] <= room ? seen[state] - 1 : random.below(seen[state]);
      if (place < room) copy_point(observations, n, kept[state].row(place));
    }
  });
  for (std::size_t state = 0; state < states; ++state)
    spaces_.push_back(
        seen[state] == 0
            ? Space()
            : cluster(Matrix(kept[state].tile().band(0, std::min(seen[state], room))), random));
}

void Groups::Space::standardise(std::span<double> point) const {
  for (std::size_t column = 0; column < point.size(); ++column) {
    const double value =
        (point[column] - columns[column].mean) / std::sqrt(columns[column].variance);
    point[column] = std::isfinite(value) ? value : 0;
  }
}

Groups::Space Groups::cluster(Matrix points, Random& random) const {
  Dataset::Storage storage;
  const Matrix by_column = transposed(points.tile());
  for (std::size_t column = 0; column < by_column.rows(); ++column)
    storage.observations.push_back(
        {.reals = {by_column.row(column).begin(), by_column.row(column).end()}});
  const Dataset sample(std::move(storage), std::array{points.rows()});
  Space space{sample.summarise(sample.observations())};
  for (std::size_t point = 0; point < points.rows(); ++point) space.standardise(points.row(point));

  const std::vector<bool> none(count_);
  double least = HUGE_VAL;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    Matrix centres(count_, points.columns());
    k_means::place(points, none, random, centres);
    k_means::refine(points, none, centres);
    if (const double misfit = k_means::misfit(points, centres); misfit < least) {
      least = misfit;
      space.centres = std::move(centres);
    }
  }
  return space;
}

void Groups::share_out(const Block& observations, ConstTile weights, Tile out) const {
  for (std::size_t row = 0; row < out.rows; ++row) {
    std::ranges::transform(weights.row(row % weights.rows), &out(row, 0), [&](double weight) {
      return weight * shared_by_all / static_cast<double>(count_);
    });
  }
  std::vector<double> point(observations.width());
  for (std::size_t n = 0; n < observations.size(); ++n) {
    const std::size_t state = likeliest(weights, n);
    copy_point(observations, n, point);
    spaces_[state].standardise(point);
    out(k_means::nearest(spaces_[state].centres, point) * weights.rows + state, n) +=
        (1 - shared_by_all) * weights(state, n);
  }
}

}  // namespace baum::mixture
