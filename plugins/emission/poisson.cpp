// Counts: log p(x) = x log(rate) - rate - log(x!), independently in each column.

#include <cmath>

#include "baum/base/special.hpp"
#include "baum/model/exponential_family.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

/// For a state that holds only zeros.
constexpr double least_rate = 1e-300;

/// Each rate's prior is a gamma distribution, with a mean and a shape.
struct GammaPrior {
  GammaPrior(const Setting& typed, const States& states)
      : is_given(asks_for_prior(typed)),
        keys(prior_options(
            {{"rates", Type::table}, {"shape", Type::number, {}, Setting::number(1), 1e-6, 1e15}},
            typed)),
        means("rates", Domain::positive, keys["rates"], states),
        shape(keys["shape"].as_number()) {}

  double rate(std::size_t state, std::size_t column) const {
    return shape / means.row(state)[column];
  }

  bool is_given;
  Options keys;
  PriorTable means;
  double shape;
};

class Poisson final : public Copyable<Poisson, ExponentialFamily>,
                      public KnownMoments,
                      public Conjugate {
 public:
  static Declaration declaration() {
    return {.name = "poisson",
            .summary = "Counts, with a rate for each state and column.",
            .options = {{"rates", Type::table, "A row per state, a column per column of data."},
                        {"prior", Type::block,
                         "A gamma prior: `true`, or a block with its mean (`rates`) and `shape`. "
                         "Unset: none under EM."}},
            .example = "{type: poisson, rates: [[0.5, 20], [6, 3]]}"};
  }

  Poisson(const Options& options, const Context& context)
      : Copyable(context, 3),
        rates_("rates", Domain::positive, Shape::by_state, options["rates"], states()),
        prior_(options["prior"], states()) {}

  std::vector<Parameter*> parameters() override { return {&rates_}; }
  bool treats_states_alike() const override { return !prior_.means.is_by_state(); }

  void adapt(std::span<const ColumnSummary> columns) override {
    const auto mean = [](const ColumnSummary& own) { return std::max(own.mean, least_rate); };
    // The mean count where an event is. The plain mean would crush the rate of rare bursts.
    const auto busy = [&](const auto& own) {
      return std::max(own.mean + own.variance / mean(own), 1.0);
    };
    rates_.default_to(for_each_column(columns, mean), states());
    prior_.means.adapt(for_each_column(columns, busy), rates_);
  }

  double log_prior() const override {
    double total = 0;
    for (std::size_t state = 0; state < states().size() && prior_.is_given && !rates_.frozen;
         ++state) {
      for (std::size_t column = 0; const double rate : rates_.values.row(state))
        total += prior_.shape * std::log(rate) - prior_.rate(state, column++) * rate;
    }
    return total;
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

  bool has_prior(const Update& update) const override {
    return prior_.is_given || update.posterior;
  }

  void estimate(State state, std::size_t column, std::span<const double> sums,
                Update& update) override {
    if (rates_.frozen) return;
    double& rate = rates_.values(state, column);
    if (!has_prior(update)) {
      rate = std::max(sums[1] / sums[0], least_rate);
      return;
    }
    Posterior centre;
    Posterior& posterior = update.posterior ? *update.posterior : centre;
    const Posterior::Rate found =
        posterior.gamma(prior_.shape, prior_.rate(state, column), sums[1], sums[0]);
    rate = found.value;
    if (posterior.use != Posterior::Use::weights) return;
    rate = std::max(std::exp(found.logarithm), least_rate);
    weigh(state, column, rate - found.value);
  }

  double draw(State state, std::size_t column, Random& random) const override {
    return random.poisson(rates_.values(state, column));
  }

  Parameter rates_;
  GammaPrior prior_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Poisson)
