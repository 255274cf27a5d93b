// Columns that are independent given the state, with a variance each or one between them.

#include <cmath>
#include <numbers>

#include "baum/model/moments.hpp"
#include "densities.hpp"
#include "gaussian.hpp"

namespace baum::gaussian {
namespace {

class Independent final : public Copyable<Independent, Gaussian>, public ChosenDensities {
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
    prior_.adapt(columns, 1, is_spherical_, means_);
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
    std::ranges::transform(log_factors_.flat(), terms_.constants.flat(),
                           terms_.constants.flat().begin(), std::plus());
  }

  void log_densities(const Block& observations, Tile out) const override {
    gaussian::log_densities(terms_, observations, out);
  }

  void chosen_log_densities(const Block& observation, std::span<const State> states,
                            std::span<double> out) const override {
    gaussian::log_densities(terms_, observation, states, out);
  }

  std::size_t statistics_size() const override {
    return means_.values.flat().size() * moments_size;
  }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    add_moments(observations, weights, means_.values.tile(), statistics);
  }

  void update(std::span<double> statistics, Update& update) override {
    log_factors_ = update.posterior ? Matrix(states().size(), width()) : Matrix();
    if (prior_.holds_in(update)) return update_with_prior(statistics, update);
    const std::size_t together = is_spherical_ ? width() : 1;
    double* sums = statistics.data();
    for (State state = 0; state < std::ssize(states()); ++state) {
      bool has_data = false;
      for (std::size_t first = 0; first < width(); first += together) {
        Spread spread;
        for (std::size_t column = first; column < first + together; ++column, sums += moments_size)
          spread.add(sums, means_.values(state, column), means_.frozen);
        has_data |= spread.has_data();
        double& variance = variances_.values(state, first);
        if (!variances_.frozen) variance = spread.estimate(variance, floors_[first], state, update);
      }
      if (!has_data) update.empty.insert(state);
    }
  }

  double log_prior() const override {
    double total = 0;
    for (State state = 0; state < std::ssize(states()) && prior_.is_given(); ++state) {
      for (std::size_t column = 0; column < width(); ++column) {
        const Factors factors = factors_at(state, column);
        total += prior_.of_mean(means_, state, column, factors);
        if (!variances_.frozen && column < variances_.values.columns())
          total += prior_.of_covariance(column, factors);
      }
    }
    return total;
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
  std::size_t width() const {
    return is_spherical_ ? means_.values.columns() : common_width({&means_, &variances_});
  }

  Factors factors_at(State state, std::size_t column) const {
    return factors_of(Matrix(1, 1, variance(state, column)).tile());
  }

  void update_with_prior(std::span<double> statistics, Update& update) {
    if (Prior::relaxes_in(update)) {
      std::vector<Factors> factors;
      for (std::size_t cell = 0; cell < means_.values.flat().size(); ++cell)
        factors.push_back(factors_at(static_cast<State>(cell / width()), cell % width()));
      prior_.relax(means_, variances_.frozen, factors);
    }
    const std::size_t together = is_spherical_ ? width() : 1;
    const Tile moments = as_tile(statistics, states().size() * width());
    Matrix triangles(2 * together, 2);
    std::vector<Prior::Member> members(together);
    for (std::size_t first = 0; first < moments.rows; first += together) {
      const auto state = static_cast<State>(first / width());
      const std::size_t column = first % width();
      for (std::size_t index = 0; index < together; ++index) {
        const std::span<const double> own = moments.row(first + index);
        members[index] = {state, column + index, triangles.tile().band(2 * index, 2)};
        std::ranges::copy(std::array{own[2], 0.0, own[1], own[0]}, members[index].sums.data);
      }
      prior_.update(members, {&variances_.values(state, column), 1, 1, 1},
                    {means_, variances_.frozen, std::span(floors_).subspan(column), log_factors_},
                    update);
      for (std::size_t index = 0; index < together; ++index) {
        moments(first + index, 1) = members[index].sums(1, 0);
        moments(first + index, 2) = members[index].sums(0, 0);
      }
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
