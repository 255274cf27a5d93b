// Each state emits independent normal values, one per column.

#include <cmath>
#include <numbers>

#include "baum/model/moments.hpp"
#include "baum/runtime/plugin.hpp"
#include "densities.hpp"

namespace baum {
namespace {

/// A variance that is less than this share of the second moment it came from has lost its digits.
constexpr double trusted_share = 1e-6;

/// Far below any spread that the data could show, so it binds only on a spike at one value.
double variance_floor(const ColumnSummary& column) {
  double deviation = std::max(1e-3 * column.resolution, 1e-15 * std::sqrt(column.variance));
  if (deviation == 0) deviation = column.mean == 0 ? 1e-3 : 1e-3 * std::abs(column.mean);
  return std::max(deviation * deviation, std::numeric_limits<double>::min());
}

class Gaussian final : public Copyable<Gaussian, Emission>, public KnownMoments {
 public:
  static Declaration declaration() {
    return {
        .name = "gaussian",
        .summary = "Real values, normal in each state and independent between columns.",
        .options = {{.name = "covariance",
                     .help = "The form of the covariance matrix.",
                     .fallback = Setting::text("diagonal"),
                     .choices = {"diagonal"}},
                    {"means", Type::table, "A row per state, a column per column of data."},
                    {"variances", Type::table, "The same shape as `means`."}},
        .example = "{type: gaussian, means: [[0, 1], [3, -2]], variances: [[1, 0.5], [2, 1]]}",
    };
  }

  Gaussian(const Options& options, const Context& context)
      : Copyable(context),
        means_("means", Domain::real, Shape::by_state, options["means"], states()),
        variances_("variances", Domain::positive, Shape::by_state, options["variances"], states()) {
    width();  // refuses tables that differ
  }

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    return offered_columns(offered, ColumnKind::real, width());
  }

  std::vector<Parameter*> parameters() override { return {&means_, &variances_}; }

  void adapt(std::span<const ColumnSummary> columns) override {
    std::vector<double> means;
    std::vector<double> variances;
    floors_.clear();
    for (const ColumnSummary& column : columns) {
      floors_.push_back(variance_floor(column));
      means.push_back(column.mean);
      variances.push_back(std::max(column.variance, floors_.back()));
      if (!std::isfinite(variances.back())) {
        throw InputError(cat("the values in column ", quote(column.spec.name),
                             " are too large to square; rescale them"));
      }
    }
    means_.default_to(means, states());
    variances_.default_to(variances, states());
  }

  void refresh() override {
    terms_ = {means_.values, variances_.values, variances_.values};
    for (double& scale : terms_.scales.flat()) scale = std::sqrt(0.5) / std::sqrt(scale);
    for (double& constant : terms_.constants.flat()) {
      constant = -0.5 * (std::log(2 * std::numbers::pi) + std::log(constant));
    }
  }

  void log_densities(const Block& observations, Tile out) const override {
    gaussian::log_densities(terms_, observations, out);
  }

  std::size_t statistics_size() const override { return states().size() * width() * moments_size; }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    add_moments(observations, weights, means_.values.tile(), statistics);
  }

  void update(std::span<double> statistics, Update& update) override {
    double* sums = statistics.data();
    for (State state = 0; state < static_cast<State>(states().size()); ++state) {
      bool has_data = false;
      for (std::size_t column = 0; column < width(); ++column, sums += moments_size) {
        if (sums[0] >= negligible_weight) {
          has_data = true;
          update_one(state, column, sums, update);
        } else if (!variances_.frozen && variance(state, column) <= floors_[column]) {
          update.floored.push_back(state);  // or a restart would rise in rank by emptying a state
        }
      }
      if (!has_data) update.empty.insert(state);
    }
  }

  void sample(std::span<const State> states, Random& random, Tile out) const override {
    for (std::size_t n = 0; n < states.size(); ++n) {
      for (std::size_t column = 0; column < out.rows; ++column) {
        out(column, n) =
            mean(states[n], column) + std::sqrt(variance(states[n], column)) * random.normal();
      }
    }
  }

  double mean(State state, std::size_t column) const override {
    return means_.values(state, column);
  }
  double variance(State state, std::size_t column) const override {
    return variances_.values(state, column);
  }

 private:
  std::size_t width() const { return common_width({&means_, &variances_}); }

  void update_one(State state, std::size_t column, double* sums, Update& update) {
    double& mean = means_.values(state, column);
    double& variance = variances_.values(state, column);
    const double weight = sums[0];
    const double second_before = sums[2];
    if (!means_.frozen) {
      const double moved = mean + sums[1] / weight;
      const double shift = moved - mean;  // as rounded, which is what the sums must move by
      sums[2] = std::max(0.0, sums[2] - shift * (2 * sums[1] - shift * weight));
      sums[1] -= shift * weight;
      mean = moved;
    }
    if (variances_.frozen) return;

    // A floor above a given variance would lower the likelihood.
    const double floor = std::min(floors_[column], variance);
    const double doubt = trusted_share * second_before / weight;
    const double estimate = sums[2] / weight;
    if (estimate < doubt && doubt > floor) {
      // The mean moved so far that the difference is mostly rounding. Shrink only as far as is
      // certain, and let the next pass, about the new mean, finish.
      variance = std::min(variance, doubt);
      update.unfinished = true;
    } else {
      variance = std::max(estimate, floor);
      if (estimate < floor) update.floored.push_back(state);
    }
  }

  Parameter means_;
  Parameter variances_;
  std::vector<double> floors_;
  gaussian::Terms terms_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Gaussian)
