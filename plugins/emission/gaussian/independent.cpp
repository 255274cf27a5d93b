// Columns that are independent given the state, with a variance each or one between them.

#include <cmath>
#include <numbers>

#include "baum/model/moments.hpp"
#include "densities.hpp"
#include "gaussian.hpp"

namespace baum::gaussian {
namespace {

class Independent final : public Copyable<Independent, Gaussian> {
 public:
  Independent(const Options& options, const Context& context)
      : Copyable(options, context),
        is_spherical_(options["covariance"].as_text() == "spherical"),
        variances_("variances", Domain::positive, Shape::by_state, options["variances"], states()) {
    if (is_spherical_ && variances_.values.columns() > 1)
      options["variances"].refuse("a spherical covariance has one variance for each state");
    width();  // refuses tables that differ
  }

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    return offered_columns(offered, ColumnKind::real, width());
  }

  std::vector<Parameter*> parameters() override { return {&means_, &variances_}; }

  void adapt(std::span<const ColumnSummary> columns) override {
    std::vector<double> variances = adapt_means(columns);
    if (is_spherical_) {
      variances = {sum(variances) / static_cast<double>(variances.size())};
      floors_ = {std::ranges::min(floors_)};
    }
    variances_.default_to(variances, states());
  }

  void refresh() override {
    Matrix variances(states().size(), width());
    for (State state = 0; state < std::ssize(states()); ++state) {
      for (std::size_t column = 0; column < width(); ++column)
        variances(state, column) = variance(state, column);
    }
    terms_ = {means_.values, variances, variances};
    for (double& scale : terms_.scales.flat()) scale = std::sqrt(0.5) / std::sqrt(scale);
    for (double& constant : terms_.constants.flat()) {
      constant = -0.5 * (std::log(2 * std::numbers::pi) + std::log(constant));
    }
  }

  void log_densities(const Block& observations, Tile out) const override {
    gaussian::log_densities(terms_, observations, out);
  }

  std::size_t statistics_size() const override {
    return means_.values.flat().size() * moments_size;
  }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    add_moments(observations, weights, means_.values.tile(), statistics);
  }

  void update(std::span<double> statistics, Update& update) override {
    const std::size_t together = is_spherical_ ? width() : 1;
    double* sums = statistics.data();
    for (State state = 0; state < std::ssize(states()); ++state) {
      bool has_data = false;
      for (std::size_t first = 0; first < width(); first += together) {
        Spread spread;
        for (std::size_t column = first; column < first + together;
             ++column, sums += moments_size) {
          if (sums[0] >= negligible_weight) update_mean(means_.values(state, column), sums, spread);
        }
        has_data |= spread.weight > 0;
        if (!variances_.frozen) update_variance(state, first, spread, update);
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

  double variance(State state, std::size_t column) const override {
    return variances_.values(state, is_spherical_ ? 0 : column);
  }

 private:
  /// Weighted sums over the columns that share a variance.
  struct Spread {
    double weight = 0;
    double squares_before = 0;  ///< About the former means.
    double squares = 0;
  };

  std::size_t width() const {
    return is_spherical_ ? means_.values.columns() : common_width({&means_, &variances_});
  }

  void update_mean(double& mean, double* sums, Spread& spread) const {
    const double weight = sums[0];
    spread.weight += weight;
    spread.squares_before += sums[2];
    if (!means_.frozen) {
      const double moved = mean + sums[1] / weight;
      const double shift = moved - mean;  // as rounded, which is what the sums must move by
      sums[2] = std::max(0.0, sums[2] - shift * (2 * sums[1] - shift * weight));
      sums[1] -= shift * weight;
      mean = moved;
    }
    spread.squares += sums[2];
  }

  void update_variance(State state, std::size_t column, const Spread& spread, Update& update) {
    double& variance = variances_.values(state, column);
    if (spread.weight == 0) {
      // Or a restart would rise in rank by emptying a state.
      if (variance <= floors_[column]) update.floored.push_back(state);
      return;
    }
    // A floor above a given variance would lower the likelihood.
    const double floor = std::min(floors_[column], variance);
    const double doubt = trusted_share * spread.squares_before / spread.weight;
    const double estimate = spread.squares / spread.weight;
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

  bool is_spherical_;
  Parameter variances_;
  Terms terms_;
};

}  // namespace

std::unique_ptr<Gaussian> make_independent(const Options& options, const Context& context) {
  return std::make_unique<Independent>(options, context);
}

}  // namespace baum::gaussian
