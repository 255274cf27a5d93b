#include "softmax_fit.hpp"

#include <cmath>
#include <numeric>

#include "baum/base/kernels.hpp"
#include "baum/base/linear.hpp"

namespace baum::logistic {
namespace {

std::size_t pair_of(std::size_t a, std::size_t b) {
  return std::max(a, b) * (std::max(a, b) + 1) / 2 + std::min(a, b);
}

/// The most by which these changes can move any logit against any other.
double widest_change(const Matrix& changes, std::span<const double> least,
                     std::span<const double> most) {
  double widest = 0;
  for (std::size_t first = 0; first < changes.rows(); ++first) {
    for (std::size_t second = 0; second < changes.rows(); ++second) {
      double reach = 0;
      for (std::size_t feature = 0; feature < changes.columns(); ++feature) {
        const double gap = changes(first, feature) - changes(second, feature);
        reach += std::max(gap * least[feature], gap * most[feature]);
      }
      widest = std::max(widest, reach);
    }
  }
  return widest;
}

}  // namespace

ConstTile SoftmaxFit::products_of(ConstTile features, Scratch<double>& scratch) const {
  const Tile products = scratch.tile(pairs(features_), features.columns);
  for (std::size_t a = 0; a < features_; ++a) {
    for (std::size_t b = 0; b <= a; ++b)
      std::ranges::transform(features.row(a), features.row(b), &products(pair_of(a, b), 0),
                             std::multiplies());
  }
  return products;
}

void SoftmaxFit::add(std::size_t from, ConstTile uses, ConstTile probabilities, ConstTile features,
                     ConstTile products, std::span<double> statistics) const {
  thread_local Scratch<double> scratch;
  const Tile all = scratch.tile(2 + others_ + pairs(others_), uses.columns);
  const std::span<double> moved = all.row(0);
  const std::span<double> expected = all.row(1);
  const Tile surplus = all.band(2, others_);
  const Tile spreads = all.band(2 + others_, pairs(others_));
  std::ranges::fill(moved, 0);
  add_rows(uses, moved.data());
  statistics[0] += std::reduce(moved.begin(), moved.end());
  const auto state_of = [&](std::size_t other) { return other < from ? other : other + 1; };
  for (std::size_t j = 0; j < others_; ++j) {
    std::ranges::transform(moved, probabilities.row(state_of(j)), expected.begin(),
                           std::multiplies());
    std::ranges::transform(uses.row(state_of(j)), expected, &surplus(j, 0), std::minus());
    for (std::size_t k = 0; k <= j; ++k) {
      std::ranges::transform(
          expected, probabilities.row(state_of(k)), &spreads(pair_of(j, k), 0),
          [same = j == k ? 1.0 : 0.0](double count, double p) { return count * (same - p); });
    }
  }
  if (others_ == 0) return;
  add_inner_products(surplus, features,
                     as_tile(statistics.subspan(1, others_ * features_), others_));
  add_inner_products(
      spreads, products,
      as_tile(statistics.subspan(1 + others_ * features_, pairs(others_) * pairs(features_)),
              pairs(others_)));
}

Matrix SoftmaxFit::curvature_in(std::span<const double> statistics) const {
  const std::size_t size = others_ * features_;
  const ConstTile packed =
      as_tile(statistics.subspan(1 + size, pairs(others_) * pairs(features_)), pairs(others_));
  Matrix curvature(size, size);
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0; column < size; ++column)
      curvature(row, column) = packed(pair_of(row / features_, column / features_),
                                      pair_of(row % features_, column % features_));
  }
  return curvature;
}

// Along a step that moves the logits by R at most, the curvature grows by exp(R) at most (Bach,
// 2010). The top of the bound that follows is taken. Near the optimum, that is the whole Newton
// step.
SoftmaxFit::Step SoftmaxFit::climb(std::size_t from, std::span<double> statistics,
                                   const Matrix& trial, ConstTile directions,
                                   std::span<const double> least,
                                   std::span<const double> most) const {
  Step step{Matrix(others_ + 1, features_)};
  if (others_ == 0 || directions.rows == 0) return step;
  const std::size_t size = others_ * features_;
  const std::span<double> gradient = statistics.subspan(1, size);
  const Matrix curvature = curvature_in(statistics);
  Matrix ways(others_ * directions.rows, size);
  for (std::size_t way = 0; way < ways.rows(); ++way)
    std::ranges::copy(directions.row(way % directions.rows),
                      &ways(way, way / directions.rows * features_));

  const Matrix newton = best_steps(curvature.tile(), as_tile(gradient, size), ways.tile());
  const Matrix bend = product(curvature.tile(), newton.tile());
  const double slope =
      std::inner_product(gradient.begin(), gradient.end(), newton.flat().begin(), 0.0);
  const double fall =
      std::inner_product(bend.flat().begin(), bend.flat().end(), newton.flat().begin(), 0.0);
  if (!(slope > 0 && fall > 0 && std::isfinite(fall))) return step;
  const auto place = [&](std::size_t cell) {
    return cell < from * features_ ? cell : cell + features_;
  };
  Matrix whole = step.changes;
  for (std::size_t cell = 0; cell < size; ++cell) whole.flat()[place(cell)] = newton.flat()[cell];
  const double reach = std::max(widest_change(whole, least, most), 1e-100);
  const double length = std::log1p(reach * std::min(slope / fall, 1.0)) / reach;
  step.gain = length * slope / 2;
  step.is_long = reach > 0.5;

  const std::span<double> gains = statistics.last(multiples.size());
  const auto best = std::ranges::max_element(gains);
  const bool trial_wins = !trial.empty() && *best > step.gain;
  if (trial_wins) step.gain = *best;
  Matrix taken(size, 1);
  for (std::size_t cell = 0; cell < size; ++cell) {
    taken.flat()[cell] = trial_wins ? multiples[best - gains.begin()] * trial.flat()[place(cell)]
                                    : length * newton.flat()[cell];
    step.changes.flat()[place(cell)] = taken.flat()[cell];
    whole.flat()[place(cell)] -= taken.flat()[cell];
  }
  if (length < 0.25 && slope > 1e-12) step.trial = std::move(whole);
  std::ranges::transform(gradient, product(curvature.tile(), taken.tile()).flat(), gradient.begin(),
                         std::minus());
  return step;
}

}  // namespace baum::logistic
