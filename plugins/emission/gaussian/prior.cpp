#include "prior.hpp"

#include <cmath>
#include <numbers>

#include "baum/base/special.hpp"
#include "baum/model/moments.hpp"
#include "scatter.hpp"

namespace baum::gaussian {
namespace {

using Use = Posterior::Use;

const Schema& keys() {
  static const Schema schema = {{"means", Type::table},
                                {"weight", Type::number, {}, {}, 1e-100, 1e15},
                                {"variances", Type::table},
                                {"degrees", Type::number, {}, {}, 1e-3, 1e15}};
  return schema;
}

/// What one of so many equal states would have, if it made the data's highest peak. The variance
/// of all the data would swamp narrow states that lie far apart.
double likely_variance(const ColumnSummary& column, std::size_t states) {
  const double width = column.peak_width / static_cast<double>(states);
  return std::clamp(width * width / (2 * std::numbers::pi), variance_floor(column),
                    starting_variance(column));
}

/// Whether several observations agree exactly in a column, as a spike on a rounded value has it.
bool is_spike(ConstTile sums, std::span<const double> floors) {
  const std::size_t side = sums.rows - 1;
  const double count = sums(side, side);
  for (std::size_t row = 0; row < side && count > 2.5; ++row) {
    if (sums(row, row) - sums(side, row) * sums(side, row) / count < floors[row] * count)
      return true;
  }
  return false;
}

}  // namespace

Option Prior::option() {
  return {"prior", Type::block,
          "A normal-inverse-Wishart prior: `true`, or a block with `means`, their `weight`, "
          "`variances` and their `degrees`. Unset: none under EM."};
}

Prior::Prior(const Setting& typed, const States& states)
    : is_given_(asks_for_prior(typed)),
      keys_(prior_options(keys(), typed)),
      means_("means", Domain::real, keys_["means"], states) {
  for (const Setting& variance : keys_["variances"].as_items()) {
    if (!(variance.as_number() > 0) || std::isinf(variance.as_number()))
      variance.refuse("a prior's variance must be finite and above 0");
  }
}

void Prior::adapt(std::span<const ColumnSummary> columns, std::size_t side, bool is_spherical,
                  Parameter& means) {
  means_.adapt(for_each_column(columns, std::mem_fn(&ColumnSummary::mean)), means);

  const std::span<const Setting> typed = keys_["variances"].as_items();
  if (typed.size() > 1 && (is_spherical || typed.size() != columns.size())) {
    keys_["variances"].refuse(cat("the prior's variances are one number",
                                  is_spherical ? "" : ", or one for each column of data"));
  }
  variances_.clear();
  for (const ColumnSummary& column : columns) {
    variances_.push_back(typed.empty() ? likely_variance(column, means.values.rows())
                                       : typed[variances_.size() % typed.size()].as_number());
  }
  if (is_spherical) std::ranges::fill(variances_, std::ranges::min(variances_));
  bounds_.clear();
  for (std::size_t column = 0; column < columns.size() && typed.empty(); ++column) {
    const double most = variances_[column];
    bounds_.emplace_back(std::min(variance_floor(columns[is_spherical ? 0 : column]), most), most);
  }

  weight_ = 1;  // a state of the prior's variance may then lie anywhere in the data
  for (std::size_t column = 0; column < columns.size(); ++column)
    weight_ = std::min(weight_, variances_[column] / starting_variance(columns[column]));
  if (!keys_["weight"].is_null()) weight_ = keys_["weight"].as_number();

  const Setting& degrees = keys_["degrees"];
  degrees_ = degrees.is_null() ? static_cast<double>(side + 2) : degrees.as_number();
  if (degrees_ <= static_cast<double>(side - 1))
    degrees.refuse(cat("for ", side, " columns, the prior's degrees must be above ", side - 1));
}

void Prior::relax(const Parameter& means, bool is_spread_frozen, std::span<const Factors> factors) {
  const std::size_t width = variances_.size();
  const std::size_t side = factors[0].root.rows();
  const auto states = static_cast<double>(means.values.rows());
  std::vector<double> precisions(width);
  double log_prior = 0;
  for (std::size_t cell = 0; cell < means.values.flat().size(); cell += side) {
    const Factors& own = factors[cell / side % factors.size()];
    log_prior += of_mean(means, static_cast<State>(cell / width), cell % width, own);
    for (std::size_t row = 0; row < side; ++row) {
      for (std::size_t column = 0; column <= row; ++column)
        precisions[cell % width + column] += own.whitener(row, column) * own.whitener(row, column);
    }
  }
  // Leaving out the means' uncertainty stops short of the best weight, which is safe going down.
  if (keys_["weight"].is_null() && log_prior < 0)
    weight_ *= std::min(1.0, states * static_cast<double>(width) / (-2 * log_prior));
  for (std::size_t column = 0; column < bounds_.size() && !is_spread_frozen; ++column)
    variances_[column] =
        std::clamp(states / precisions[column], bounds_[column].first, bounds_[column].second);
}

double Prior::trace(std::size_t column, const Factors& covariance) const {
  double total = 0;
  for (std::size_t row = 0; row < covariance.whitener.rows(); ++row) {
    for (std::size_t own = 0; own <= row; ++own) {
      const double factor = covariance.whitener(row, own);
      total += factor * variances_[column + own] * factor;
    }
  }
  return total;
}

double Prior::of_covariance(std::size_t column, const Factors& covariance) const {
  return degrees_ * (covariance.log_constant - trace(column, covariance) / 2);
}

double Prior::of_mean(const Parameter& means, State state, std::size_t column,
                      const Factors& covariance) const {
  double squares = 0;
  for (std::size_t row = 0; row < covariance.whitener.rows() && !means.frozen; ++row) {
    double white = 0;
    for (std::size_t own = column; own <= column + row; ++own) {
      white += covariance.whitener(row, own - column) *
               (means.values(state, own) - means_.row(state)[own]);
    }
    squares += white * white;
  }
  return -weight_ * squares / 2;
}

double Prior::use_wishart(Matrix scale, double count, std::size_t column, Tile covariance,
                          Posterior& posterior) const {
  const double degrees = degrees_ + count;
  for (std::size_t row = 0; row < scale.rows(); ++row)
    scale(row, row) += degrees_ * variances_[column + row];
  if (posterior.use == Use::draw) {
    draw_covariance(factors_of(scale.tile()), degrees, *posterior.random, covariance);
    return 0;
  }
  std::ranges::transform(scale.flat(), covariance.data, [=](double x) { return x / degrees; });
  if (posterior.use == Use::centre) return 0;

  const Factors factors = factors_of(covariance);
  double log_factor = 0;
  posterior.divergence += degrees_ * trace(column, factors) / 2;
  for (std::size_t row = 0; row < scale.rows(); ++row) {
    const double shape = (degrees_ - static_cast<double>(row)) / 2;
    const double slope = digamma(shape + count / 2);
    const double ratio = factors.root(row, row) / std::sqrt(variances_[column + row]);
    log_factor += (slope - std::log(degrees / 2)) / 2;
    posterior.divergence += count / 2 * slope - log_gamma_rise(shape, count / 2) - degrees / 2 +
                            degrees_ * (std::log(ratio) + std::log1p(count / degrees_) / 2);
  }
  return log_factor;
}

void Prior::update(std::span<const Member> members, Tile covariance, const Tables& tables,
                   Update& update) const {
  const std::size_t side = covariance.rows;
  const auto mean_of = [&](const Member& member) {
    return tables.means.values.row(member.state).subspan(member.column, side);
  };
  Scatter scatter(side);
  bool are_spikes = true;
  for (const Member& member : members) {
    scatter.add(member.sums, mean_of(member), tables.means.frozen, weight_,
                means_.row(member.state).subspan(member.column));
    are_spikes &= is_spike(member.sums, tables.floors);
  }

  Posterior centre;
  Posterior& posterior = update.posterior ? *update.posterior : centre;
  double log_factor = 0;
  if (!tables.is_spread_frozen) {
    if (are_spikes) update.floored.push_back(members[0].state);
    for (std::size_t row = 0; row < side; ++row) {
      // If a mean moved so far that the difference is mostly rounding, the next pass will do.
      const double doubt = trusted_share * scatter.squares_before[row];
      if (scatter.products(row, row) + degrees_ * variances_[members[0].column + row] >= doubt)
        continue;
      scatter.products(row, row) += trusted_share * doubt;
      update.unfinished = true;
    }
    log_factor = use_wishart(std::move(scatter.products), scatter.weight, members[0].column,
                             covariance, posterior);
  }
  if (posterior.use == Use::centre) return;

  const Factors factors = factors_of(covariance);
  const double half = static_cast<double>(side) / 2;
  for (const Member& member : members) {
    const double count = member.sums(side, side);
    double& own_factor = tables.log_factors(member.state, member.column) = log_factor;
    if (tables.means.frozen) continue;
    if (posterior.use == Use::draw) {
      add_noise(factors, *posterior.random, as_tile(mean_of(member), side),
                1 / std::sqrt(weight_ + count));
      continue;
    }
    own_factor -= half / (weight_ + count);
    posterior.divergence += half * (std::log1p(count / weight_) - count / (weight_ + count)) -
                            of_mean(tables.means, member.state, member.column, factors);
  }
}

}  // namespace baum::gaussian
