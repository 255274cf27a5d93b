// Zeros and ones, independently in each column.

#include <cmath>

#include "baum/model/exponential_family.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

class Bernoulli final : public Copyable<Bernoulli, ExponentialFamily>,
                        public KnownMoments,
                        public Conjugate {
 public:
  static Declaration declaration() {
    return {.name = "bernoulli",
            .summary = "Columns of 0 and 1, with a probability of 1 for each state and column.",
            .options = {{"probabilities", Type::table,
                         "A row per state, a column per column of data. A given 0 or 1 stays."},
                        Pseudocount::option()},
            .example = "{type: bernoulli, probabilities: [[0.1, 0.7], [0.8, 0.4]]}"};
  }

  Bernoulli(const Options& options, const Context& context)
      : Copyable(context, 3),
        probabilities_("probabilities", Domain::probability, Shape::by_state,
                       options["probabilities"], states()),
        pseudocount_(options) {
    probabilities_.forbidden.clear();
    for (const double p : probabilities_.values.flat())
      probabilities_.forbidden.push_back(p == 0 || p == 1);
  }

  std::vector<Parameter*> parameters() override { return {&probabilities_}; }

  void adapt(std::span<const ColumnSummary> columns) override {
    probabilities_.default_to(std::vector(columns.size(), 0.5), states());
  }

  double log_prior() const override {
    double total = 0;
    if (probabilities_.frozen || pseudocount_.under_em() == 0) return total;
    for (const double p : probabilities_.values.flat())
      total += p > 0 && p < 1 ? std::log(p) + std::log1p(-p) : 0;
    return pseudocount_.under_em() * total;
  }

  void check_prior(const Component& user) const override { pseudocount_.require_proper(user); }

  double mean(State state, std::size_t column) const override {
    return probabilities_.values(state, column);
  }
  double variance(State state, std::size_t column) const override {
    return mean(state, column) * (1 - mean(state, column));
  }

 private:
  ColumnSpec support() const override { return {.kind = ColumnKind::count, .most = 1}; }

  void describe(std::span<const double> values, Tile features) const override {
    for (std::size_t n = 0; n < values.size(); ++n) {
      features(1, n) = values[n];
      features(2, n) = 1 - values[n];
    }
  }

  std::vector<double> coefficients(State state, std::size_t column) const override {
    return {0, std::log(mean(state, column)), std::log1p(-mean(state, column))};
  }

  void estimate(State state, std::size_t column, std::span<const double> sums,
                Update& update) override {
    if (probabilities_.frozen || !probabilities_.allows(state, column)) return;
    const std::array prior = {pseudocount_.in(update), pseudocount_.in(update)};
    std::array<double, 2> shares{};
    estimate_shares(sums.subspan(1), prior, update, shares);
    const double total = shares[0] + shares[1];
    // Rounding must not rule out a value that was seen.
    probabilities_.values(state, column) =
        std::min(shares[0] / total, shares[1] > 0 ? std::nextafter(1.0, 0.0) : 1);
    if (update.posterior) weigh(state, column, std::log(total));
  }

  double draw(State state, std::size_t column, Random& random) const override {
    return random.uniform() < mean(state, column) ? 1 : 0;
  }

  Parameter probabilities_;
  Pseudocount pseudocount_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Bernoulli)
