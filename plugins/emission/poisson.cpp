// Counts: log p(x) = x log(rate) - rate - log(x!), independently in each column.

#include <cmath>

#include "baum/base/special.hpp"
#include "baum/model/exponential_family.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

/// For a state that holds only zeros.
constexpr double least_rate = 1e-300;

class Poisson final : public Copyable<Poisson, ExponentialFamily>, public KnownMoments {
 public:
  static Declaration declaration() {
    return {.name = "poisson",
            .summary = "Counts, with a rate for each state and column.",
            .options = {{"rates", Type::table, "A row per state, a column per column of data."}},
            .example = "{type: poisson, rates: [[0.5, 20], [6, 3]]}"};
  }

  Poisson(const Options& options, const Context& context)
      : Copyable(context, 3),
        rates_("rates", Domain::positive, Shape::by_state, options["rates"], states()) {}

  std::vector<Parameter*> parameters() override { return {&rates_}; }

  void adapt(std::span<const ColumnSummary> columns) override {
    rates_.default_to(
        for_each_column(columns,
                        [](const auto& column) { return std::max(column.mean, least_rate); }),
        states());
  }

  double mean(State state, std::size_t column) const override {
    return rates_.values(state, column);
  }
  double variance(State state, std::size_t column) const override { return mean(state, column); }

 private:
  ColumnSpec support() const override { return {.kind = ColumnKind::count}; }

  void describe(std::span<const double> counts, Tile features) const override {
    for (std::size_t n = 0; n < counts.size(); ++n) {
      features(1, n) = counts[n];
      features(2, n) = log_factorial(counts[n]);
    }
  }

  std::vector<double> coefficients(State state, std::size_t column) const override {
    const double rate = rates_.values(state, column);
    return {-rate, std::log(rate), -1};
  }

  void estimate(State state, std::size_t column, std::span<const double> sums,
                Update& /*update*/) override {
    if (!rates_.frozen) rates_.values(state, column) = std::max(sums[1] / sums[0], least_rate);
  }

  double draw(State state, std::size_t column, Random& random) const override {
    return random.poisson(rates_.values(state, column));
  }

  Parameter rates_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Poisson)
