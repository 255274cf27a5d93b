#include "groups.hpp"

#include "baum/model/moments.hpp"

namespace baum::mixture {
namespace {

constexpr int refinements = 3;
constexpr double shared_by_all = 0.02;

/// An observation counts for its likeliest state alone.
std::size_t likeliest(ConstTile weights, std::size_t n) {
  std::size_t best = 0;
  for (std::size_t state = 1; state < weights.rows; ++state)
    best = weights(state, n) > weights(best, n) ? state : best;
  return best;
}

}  // namespace

Groups::Groups(const WeightedData& data, std::size_t states, std::size_t count,
               std::span<const double> origin, Random& random)
    : count_(count), centres_(states * count, origin.size()), precisions_(states, origin.size()) {
  for (std::size_t row = 0; row < centres_.rows(); ++row)
    std::ranges::copy(origin, centres_.row(row).begin());
  Matrix variances(centres_.rows(), origin.size());
  refine(data, 1, variances);
  for (std::size_t state = 0; state < states; ++state) {
    for (std::size_t column = 0; column < origin.size(); ++column) {
      const double mean = centres_(state * count, column);
      const double variance = variances(state * count, column);
      precisions_(state, column) = variance > 0 ? 1 / variance : 0;
      for (std::size_t group = 0; group < count; ++group)
        centres_(state * count + group, column) =
            mean + 0.7 * std::sqrt(variance) * random.normal();
    }
  }
  for (int round = 0; round < refinements; ++round) refine(data, count, variances);
}

void Groups::refine(const WeightedData& data, std::size_t count, Matrix& variances) {
  Matrix sums(centres_.flat().size(), moments_size);
  data.for_each([&](const Block& observations, ConstTile weights) {
    for (std::size_t n = 0; n < observations.size(); ++n) {
      const std::size_t state = likeliest(weights, n);
      const std::size_t row = state * count_ + nearest(observations, n, state, count);
      for (std::size_t column = 0; column < centres_.columns(); ++column) {
        const double gap = observations.value(column, n) - centres_(row, column);
        if (std::isnan(gap)) continue;
        const std::span<double> own = sums.row(row * centres_.columns() + column);
        own[0] += weights(state, n);
        own[1] += weights(state, n) * gap;
        own[2] += weights(state, n) * gap * gap;
      }
    }
  });
  data.sum_over_processes(sums.flat());
  for (std::size_t cell = 0; cell < sums.rows(); ++cell) {
    Spread spread;
    spread.add(&sums(cell, 0), centres_.flat()[cell], false);
    if (spread.has_data()) variances.flat()[cell] = sums(cell, 2) / sums(cell, 0);
  }
}

std::size_t Groups::nearest(const Block& observations, std::size_t n, std::size_t state,
                            std::size_t count) const {
  std::size_t best = 0;
  double least = HUGE_VAL;
  for (std::size_t group = 0; group < count && count > 1; ++group) {
    double distance = 0;
    for (std::size_t column = 0; column < centres_.columns(); ++column) {
      const double gap = observations.value(column, n) - centres_(state * count_ + group, column);
      distance += std::isnan(gap) ? 0 : gap * gap * precisions_(state, column);
    }
    best = distance < least ? group : best;
    least = std::min(least, distance);
  }
  return best;
}

void Groups::share_out(const Block& observations, ConstTile weights, Tile out) const {
  for (std::size_t row = 0; row < out.rows; ++row) {
    std::ranges::transform(weights.row(row % weights.rows), &out(row, 0), [&](double weight) {
      return weight * shared_by_all / static_cast<double>(count_);
    });
  }
  for (std::size_t n = 0; n < observations.size(); ++n) {
    const std::size_t state = likeliest(weights, n);
    out(nearest(observations, n, state, count_) * weights.rows + state, n) +=
        (1 - shared_by_all) * weights(state, n);
  }
}

}  // namespace baum::mixture
