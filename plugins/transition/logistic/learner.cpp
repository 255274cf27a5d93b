#include "learner.hpp"

#include <numeric>

#include "baum/base/kernels.hpp"
#include "baum/base/linear.hpp"
#include "baum/model/moments.hpp"
#include "softmax.hpp"

namespace baum::logistic {

void Learner::adapt(std::span<const ColumnSummary> columns) {
  centres_ = for_each_column(columns, std::mem_fn(&ColumnSummary::median));
  least_ = most_ = {1};
  for (const ColumnSummary& column : columns) {
    starting_variance(column);  // refuses what is too large
    least_.push_back(column.least - column.median);
    most_.push_back(column.most - column.median);
  }
}

double Learner::plain_change(const Tables& tables, std::span<const double> centred,
                             std::size_t feature) const {
  if (tables[feature].frozen) return 0;
  if (feature > 0) return centred[feature];
  return centred[0] -
         std::inner_product(centres_.begin(), centres_.end(), centred.begin() + 1, 0.0);
}

Matrix Learner::coefficients_at(const Tables& tables, double multiple) const {
  Matrix table(states_ * states_, tables.size());
  for (std::size_t cell = 0; cell < table.rows(); ++cell) {
    const Matrix& trial = trials_[cell % states_];
    for (std::size_t feature = 0; feature < tables.size(); ++feature) {
      table(cell, feature) = tables[feature].values(cell % states_, cell / states_);
      if (!trial.empty())
        table(cell, feature) += multiple * plain_change(tables, trial.row(cell / states_), feature);
    }
  }
  return table;
}

Matrix Learner::refresh(const Tables& tables) {
  tried_.clear();
  if (!std::ranges::all_of(trials_, &Matrix::empty)) {
    for (const double multiple : SoftmaxFit::multiples)
      tried_.push_back(coefficients_at(tables, multiple));
  }
  return coefficients_at(tables, 0);
}

Matrix Learner::centre() const {
  Matrix features(1 + centres_.size(), 1, 1);
  std::ranges::copy(centres_, &features(1, 0));
  return features;
}

Learner::Features Learner::expand(ConstTile plain) const {
  thread_local Scratch<double> for_centred;
  thread_local Scratch<double> for_products;
  const Tile centred = for_centred.tile(plain.rows, plain.columns);
  for (std::size_t row = 0; row < plain.rows; ++row) {
    std::ranges::transform(
        plain.row(row), &centred(row, 0),
        [centre = row == 0 ? 0 : centres_[row - 1]](double x) { return x - centre; });
  }
  return {plain, centred, fit_.products_of(centred, for_products)};
}

void Learner::add(std::size_t from, ConstTile uses, ConstTile probabilities,
                  const Features& features, std::span<double> statistics) const {
  thread_local Scratch<double> scratch;
  const std::span<double> own = as_tile(statistics, states_).row(from);
  fit_.add(from, uses, probabilities, features.centred, features.products, own);
  for (std::size_t index = 0; index < tried_.size() && !trials_[from].empty(); ++index) {
    const Tile tried = softmax(tried_[index], states_, features.plain, from, 1, scratch);
    const Tile gain = as_tile(own.last(tried_.size()).subspan(index, 1), 1);
    for (std::size_t to = 0; to < states_; ++to) {
      std::ranges::transform(tried.row(to), probabilities.row(to), &tried(to, 0), std::divides());
      take_logarithms(tried.band(to, 1));
      add_inner_products(tried.band(to, 1), uses.band(to, 1), gain);
    }
  }
}

double Learner::update(std::size_t from, std::span<double> statistics,
                       std::span<const double> prior, Tables& tables, Update& update) {
  const std::span<double> own = as_tile(statistics, states_).row(from);
  const std::span<const double> added = as_tile(prior, states_).row(from);
  std::ranges::transform(own, added, own.begin(), std::plus());
  const double moved = own[0];
  if (moved >= negligible_weight) {
    std::vector<bool> is_free;
    for (const Parameter& table : tables) is_free.push_back(!table.frozen);
    SoftmaxFit::Step step = fit_.climb(from, own, trials_[from],
                                       free_directions(is_free, centres_).tile(), least_, most_);
    for (std::size_t to = 0; to < states_; ++to) {
      for (std::size_t feature = 0; feature < tables.size(); ++feature)
        tables[feature].values(from, to) += plain_change(tables, step.changes.row(to), feature);
    }
    const bool has_gained = step.gain > 1e-13;
    update.is_gradual |= has_gained;
    update.unfinished |= step.is_long && has_gained;
    update.unfinished |= !step.trial.empty() && (trials_[from].empty() || step.gain > 1e-6);
    trials_[from] = std::move(step.trial);
  }
  std::ranges::transform(own, added, own.begin(), std::minus());
  std::ranges::fill(own.last(SoftmaxFit::multiples.size()), 0);
  return moved;
}

}  // namespace baum::logistic
