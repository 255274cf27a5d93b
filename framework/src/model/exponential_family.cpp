#include "baum/model/exponential_family.hpp"

#include <cmath>

#include "baum/base/kernels.hpp"

namespace baum {
namespace {

/// Stands in for `log_zero`, which times a feature of 0 would be NaN.
constexpr double ruled_out = -1e300;

}  // namespace

LinearScores::LinearScores(Matrix coefficients)
    : coefficients_(std::move(coefficients)),
      rules_out_(std::ranges::contains(coefficients_.flat(), log_zero)) {
  std::ranges::replace(coefficients_.flat(), log_zero, ruled_out);
}

void LinearScores::fill(ConstTile features, Tile out) const {
  multiply(coefficients_.tile(), features, out);
  for (std::size_t state = 0; state < out.rows && rules_out_; ++state) {
    for (double& value : out.row(state)) value = value < ruled_out / 2 ? log_zero : value;
  }
}

double LinearScores::at(State state, ConstTile features) const {
  double total = 0;
  for (std::size_t row = 0; row < features.rows; ++row)
    total += coefficients_(state, row) * features(row, 0);
  return rules_out_ && total < ruled_out / 2 ? log_zero : total;
}

ExponentialFamily::~ExponentialFamily() = default;

std::vector<ColumnSpec> ExponentialFamily::columns(const Names& offered) const {
  const std::vector<const Parameter*> tables = view_parameters();
  std::vector<ColumnSpec> specs = offered_columns(offered, ColumnKind::real, common_width(tables));
  for (ColumnSpec& spec : specs) {
    ColumnSpec own = support();
    own.name = spec.name;
    spec = own;
  }
  return specs;
}

void ExponentialFamily::refresh() {
  const std::size_t width = common_width(view_parameters());
  Matrix table(states().size(), width * features_);
  for (State state = 0; state < std::ssize(states()); ++state) {
    for (std::size_t column = 0; column < width; ++column) {
      std::ranges::copy(coefficients(state, column), &table(state, column * features_));
      if (!log_factors_.empty()) table(state, column * features_) += log_factors_(state, column);
    }
  }
  scores_ = LinearScores(std::move(table));
}

ConstTile ExponentialFamily::features_of(const Block& observations) const {
  thread_local Scratch<double> scratch;
  const Tile all = scratch.tile(scores_.coefficients().columns, observations.size());
  for (std::size_t column = 0; column < observations.width(); ++column) {
    const std::span<const double> values = observations.reals(column);
    const Tile own = all.band(column * features_, features_);
    own.band(0, 1).fill(1);
    describe(values, own);
    for (std::size_t n = 0; n < values.size() && observations.may_be_missing(column); ++n) {
      if (std::isnan(values[n])) own.slice(n, 1).fill(0);
    }
  }
  return all;
}

void ExponentialFamily::log_densities(const Block& observations, Tile out) const {
  scores_.fill(features_of(observations), out);
}

void ExponentialFamily::chosen_log_densities(const Block& observation,
                                             std::span<const State> states,
                                             std::span<double> out) const {
  const ConstTile features = features_of(observation);
  std::ranges::transform(states, out.begin(),
                         [&](State state) { return scores_.at(state, features); });
}

void ExponentialFamily::accumulate(const Block& observations, ConstTile weights,
                                   std::span<double> statistics) const {
  add_inner_products(weights, features_of(observations), as_tile(statistics, weights.rows));
}

void ExponentialFamily::update(std::span<double> statistics, Update& update) {
  const Tile table = as_tile(statistics, states().size());
  log_factors_ = update.posterior ? Matrix(table.rows, table.columns / features_) : Matrix();
  for (State state = 0; state < std::ssize(states()); ++state) {
    bool has_data = false;
    for (std::size_t column = 0; column < table.columns / features_; ++column) {
      const std::span<const double> sums = table.row(state).subspan(column * features_, features_);
      if (sums[0] < negligible_weight && !has_prior(update)) continue;
      has_data = true;
      estimate(state, column, sums, update);
    }
    if (!has_data) update.empty.insert(state);
  }
}

void ExponentialFamily::sample(std::span<const State> states, Random& random, Tile out) const {
  for (std::size_t n = 0; n < states.size(); ++n) {
    for (std::size_t column = 0; column < out.rows; ++column)
      out(column, n) = draw(states[n], column, random);
  }
}

}  // namespace baum
