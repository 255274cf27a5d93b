// The regression's densities, least squares and draws.

#include <numeric>

#include "baum/base/kernels.hpp"
#include "baum/base/linear.hpp"
#include "densities.hpp"
#include "gaps.hpp"
#include "regression.hpp"
#include "scatter.hpp"

namespace baum::gaussian {

Tile Regression::regressors(const Block& observations, std::span<const double> centres,
                            std::vector<std::size_t>& gaps) const {
  thread_local Scratch<double> scratch;
  const Tile all = scratch.tile(side(), observations.size());
  const Tile centred = all.band(width_ + 1, inputs());
  all.band(width_, 1).fill(1);
  centre(observations.some_columns(width_, inputs()), centres, centred);
  for (std::size_t input = 0; input < inputs(); ++input) {
    if (!extent_of(centred.row(input)).has_nan) continue;
    for (std::size_t n = 0; n < all.columns; ++n) {
      if (!std::isnan(centred(input, n))) continue;
      gaps.push_back(n);
      centred.slice(n, 1).fill(0);
    }
  }
  return all;
}

void Regression::fill_residuals(const Block& observations, const Matrix& coefficients,
                                Tile all) const {
  multiply(coefficients.tile(), all.band(width_, 1 + inputs()), all.band(0, width_));
  for (std::size_t response = 0; response < width_; ++response)
    std::ranges::transform(observations.reals(response), all.row(response), &all(response, 0),
                           std::minus());
}

void Regression::log_densities(const Block& observations, Tile out) const {
  const std::vector<Gap> gaps = Gap::find_all(observations.some_columns(0, width_));
  std::vector<std::size_t> unknown;
  const Tile all = regressors(observations, std::vector<double>(inputs()), unknown);
  const ConstTile residuals = all.band(0, width_);
  for (State state = 0; state < std::ssize(states()); ++state) {
    fill_residuals(observations, coefficients_[state], all);
    gaussian::log_densities(factors_[state].whitener.tile(), factors_[state].log_constant,
                            residuals, &out(state, 0));
    for (const Gap& gap : gaps)
      gap.log_densities(covariances_[state].tile(), residuals, &out(state, 0));
    for (const std::size_t n : unknown) out(state, n) = 0;
  }
}

void Regression::accumulate(const Block& observations, ConstTile weights,
                            std::span<double> statistics) const {
  const std::vector<Gap> gaps = Gap::find_all(observations.some_columns(0, width_));
  std::vector<std::size_t> unknown;
  const Tile all = regressors(observations, centres_, unknown);
  std::vector<double> own;
  Matrix centred;
  for (State state = 0; state < std::ssize(states()); ++state) {
    own.assign(weights.row(state).begin(), weights.row(state).end());
    for (const std::size_t n : unknown) own[n] = 0;
    centred = coefficients_[state];
    for (std::size_t response = 0; response < width_; ++response)
      centred(response, 0) +=
          std::inner_product(centres_.begin(), centres_.end(), &centred(response, 1), 0.0);
    fill_residuals(observations, centred, all);
    for (const Gap& gap : gaps) {
      if (!gap.is_whole())
        gap.fill(covariances_[state].tile(), all, own.data(), products(statistics, state));
      for (const std::size_t n : gap.observations()) {
        if (gap.is_whole()) all.band(0, width_).slice(n, 1).fill(own[n] = 0);
        statistics.back() += own[n];
      }
    }
    add_products(all, own.data(), products(statistics, state));
  }
}

void Regression::update_means(State state, Tile sums) {
  std::vector<bool> is_free = {!intercepts_.frozen};
  is_free.resize(1 + covariates_.size(), !slopes_.frozen);
  is_free.resize(1 + inputs(), !lag_slopes_.frozen);
  const Tile below = sums.band(width_, 1 + inputs());
  const Matrix steps = best_steps(below.slice(width_, below.rows), below.slice(0, width_),
                                  free_directions(is_free, centres_).tile());
  // The new residuals are the old ones less the steps times the regressors.
  Matrix change(side(), side());
  for (std::size_t index = 0; index < side(); ++index) change(index, index) = 1;
  for (std::size_t response = 0; response < width_; ++response) {
    double rise = steps(0, response);
    for (std::size_t index = 0; index < steps.rows(); ++index)
      change(response, width_ + index) = -steps(index, response);
    for (std::size_t input = 0; input < inputs(); ++input) {
      slope(state, response, input) += steps(1 + input, response);
      rise -= steps(1 + input, response) * centres_[input];
    }
    if (!intercepts_.frozen) intercepts_.values(state, response) += rise;
  }
  multiply(product(change.tile(), sums).tile(), transposed(change.tile()).tile(), sums);
}

void Regression::update(std::span<double> statistics, Update& update) {
  update.is_gradual |= statistics.back() > 0;
  for (State state = 0; state < std::ssize(states()); ++state) {
    const Tile sums = products(statistics, state);
    Scatter scatter(width_);
    scatter.weight = sums(width_, width_);
    if (scatter.weight < negligible_weight) {
      update.empty.insert(state);
      continue;
    }
    for (std::size_t row = 0; row < side(); ++row) {
      for (std::size_t column = 0; column < row; ++column) sums(column, row) = sums(row, column);
      if (row < width_) scatter.squares_before[row] = sums(row, row);
    }
    update_means(state, sums);
    if (noise_.frozen) continue;

    for (std::size_t row = 0; row < width_; ++row) {
      for (std::size_t column = is_full_ ? 0 : row; column <= row; ++column)
        scatter.products(row, column) = scatter.products(column, row) = sums(row, column);
    }
    const std::optional<Matrix> best = scatter.estimate(factors_[state], floors_, state, update);
    const std::span<double> noise = noise_.values.row(state);
    for (std::size_t cell = 0; best && cell < noise.size(); ++cell)
      noise[cell] = best->flat()[is_full_ ? cell : cell * (width_ + 1)];
  }
}

// Before a sequence begins, the responses stand where the state would hold them without noise. If
// it would not hold them anywhere, they stand at 0.
void Regression::fill_unknown_past(State state, Tile column) const {
  const std::size_t first_lag = width_ + covariates_.size();
  const Matrix table = coefficients(state);
  Matrix pull(width_, width_);
  Matrix push(width_, 1);
  for (std::size_t response = 0; response < width_; ++response) {
    pull(response, response) = 1;
    push(response, 0) = table(response, 0);
    for (std::size_t row = width_; row < column.rows; ++row) {
      row < first_lag ? push(response, 0) += table(response, 1 + row) * column(row, 0)
                      : pull(response, (row - first_lag) % width_) -= table(response, 1 + row);
    }
  }
  const Matrix back = transposed(pull.tile());
  const Matrix level =
      best_steps(product(back.tile(), pull.tile()).tile(), product(back.tile(), push.tile()).tile(),
                 free_directions(std::vector(width_, true), {}).tile());
  for (std::size_t row = first_lag; row < column.rows; ++row) {
    const std::size_t response = (row - first_lag) % width_;
    if (std::isnan(column(row, 0)))
      column(row, 0) = pull(response, response) > 0 ? level(response, 0) : 0;
  }
}

void Regression::sample(std::span<const State> states, Random& random, Tile out) const {
  for (std::size_t n = 0; n < states.size(); ++n) {
    const Tile column = out.slice(n, 1);
    if (lags_ > 0 && std::isnan(column(out.rows - 1, 0))) fill_unknown_past(states[n], column);
    for (std::size_t response = 0; response < width_; ++response) {
      const std::span<const double> row = coefficients_[states[n]].row(response);
      column(response, 0) = row[0];
      for (std::size_t input = 0; input < inputs(); ++input)
        column(response, 0) += row[1 + input] * column(width_ + input, 0);
    }
    add_noise(factors_[states[n]], random, column);
  }
}

}  // namespace baum::gaussian
