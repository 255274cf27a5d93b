// Counts that share a total among the columns: p(x) = total! * product of probability^x / x!.

#include <numeric>

#include "baum/base/special.hpp"
#include "baum/model/exponential_family.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

class Multinomial final : public Copyable<Multinomial, Emission>, public KnownMoments {
 public:
  static Declaration declaration() {
    return {
        .name = "multinomial",
        .summary = "A column of counts for each outcome, which share the row's total.",
        .options = {{"probabilities", Type::table, "A row per state, a column per column of data."},
                    {"trials", Type::integer,
                     "Every row's total. Unset: each row is taken with the total that it has, and "
                     "nothing can be sampled.",
                     Setting(), 1},
                    Pseudocount::option()},
        .example =
            "{type: multinomial, trials: 6, probabilities: [[0.6, 0.3, 0.1], [0.1, 0.2, 0.7]]}"};
  }

  Multinomial(const Options& options, const Context& context)
      : Copyable(context),
        probabilities_("probabilities", Domain::distribution, Shape::by_state,
                       options["probabilities"], states()),
        pseudocount_(options) {
    if (!options["trials"].is_null()) trials_ = options["trials"].as_number();
  }

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    std::vector<ColumnSpec> specs = offered_columns(offered, ColumnKind::count, width());
    if (offered.size() == 1)
      throw InputError(
          "a multinomial takes a column of counts for each outcome; for one column of outcomes, "
          "use categorical");
    if (!trials_) return specs;
    const auto objection = [trials = *trials_](std::span<const double> row) -> std::string {
      if (std::reduce(row.begin(), row.end()) == trials) return {};
      double total = 0;
      for (const double count : row) total += std::isnan(count) ? 0 : count;
      if (total <= trials && std::isnan(sum(row))) return {};
      return cat("has counts that sum to ", decimals(total, 0), ", and trials is ",
                 decimals(trials, 0), "; if the totals differ, leave trials out");
    };
    specs[0].rule = std::make_shared<const RowRule>(RowRule{specs.size(), objection});
    return specs;
  }

  std::vector<Parameter*> parameters() override { return {&probabilities_}; }
  double log_prior() const override { return probabilities_.log_prior(pseudocount_.under_em()); }

  void adapt(std::span<const ColumnSummary> columns) override {
    probabilities_.default_to(std::vector(columns.size(), 1 / static_cast<double>(columns.size())),
                              states());
  }

  void refresh() override { scores_ = LinearScores(logarithms(probabilities_.values)); }

  void log_densities(const Block& observations, Tile out) const override {
    const Counts counts = counts_of(observations);
    scores_.fill(counts.present, out);
    std::vector<double> arrangements(out.columns);
    std::ranges::transform(counts.totals, arrangements.begin(), [&](double total) {
      return !trials_           ? log_factorial(total)
             : total > *trials_ ? log_zero
                                : log_factorial(*trials_) - log_factorial(*trials_ - total);
    });
    for (std::size_t column = 0; column < width(); ++column) {
      for (std::size_t n = 0; n < out.columns; ++n)
        arrangements[n] -= log_factorial(counts.present(column, n));
    }
    for (std::size_t state = 0; state < out.rows; ++state)
      std::ranges::transform(out.row(state), arrangements, &out(state, 0), std::plus());

    // With `trials`, the missing columns share the rest. Without, the others share their own total.
    for (const std::size_t n : counts.incomplete) {
      for (std::size_t state = 0; state < out.rows; ++state) {
        const double power = trials_ ? *trials_ - counts.totals[n] : -counts.totals[n];
        if (power != 0 && out(state, n) > log_zero)
          out(state, n) += power * std::log(mass(observations, n, state, trials_.has_value()));
      }
    }
  }

  // Each state's counts, then the weight of the rows that were filled in.
  std::size_t statistics_size() const override { return states().size() * width() + 1; }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    const Counts counts = counts_of(observations);
    const Tile sums = as_tile(statistics.first(statistics.size() - 1), weights.rows);
    add_inner_products(weights, counts.present, sums);
    for (const std::size_t n : counts.incomplete) {
      for (std::size_t state = 0; state < weights.rows; ++state) {
        if (weights(state, n) == 0 || mass(observations, n, state, false) == 0) continue;
        const double shared = trials_ ? *trials_ - counts.totals[n] : counts.totals[n];
        const double factor = shared == 0 ? 0
                                          : weights(state, n) * shared /
                                                mass(observations, n, state, trials_.has_value());
        for (std::size_t column = 0; column < width(); ++column) {
          if (std::isnan(observations.reals(column)[n]))
            sums(state, column) += factor * probabilities_.values(state, column);
        }
        statistics.back() += weights(state, n);
      }
    }
  }

  void update(std::span<double> statistics, Update& update) override {
    update.is_gradual |= statistics.back() > 0;
    for (State state = 0; state < std::ssize(states()); ++state) {
      if (!pseudocount_.estimate(probabilities_, state,
                                 statistics.subspan(state * width(), width()), update))
        update.empty.insert(state);
    }
  }

  void sample(std::span<const State> states, Random& random, Tile out) const override {
    if (!trials_)
      throw InputError(
          "to sample from a multinomial, give each row's total, as in model.emission.trials=10");
    for (std::size_t n = 0; n < states.size(); ++n) {
      const std::span<const double> row = probabilities_.values.row(states[n]);
      double left = *trials_;
      for (std::size_t column = 0; column < width(); ++column) {
        out(column, n) =
            left > 0 ? random.binomial(left, row[column] / sum(row.subspan(column))) : 0;
        left -= out(column, n);
      }
    }
  }

  double mean(State state, std::size_t column) const override {
    return trials_.value_or(std::nan("")) * probabilities_.values(state, column);
  }
  double variance(State state, std::size_t column) const override {
    return mean(state, column) * (1 - probabilities_.values(state, column));
  }

 private:
  struct Counts {
    ConstTile present;  ///< With 0 for a missing value.
    std::span<const double> totals;
    std::vector<std::size_t>
        incomplete;  ///< The rows that lack a value, or fall short of `trials`.
  };

  std::size_t width() const { return probabilities_.values.columns(); }

  Counts counts_of(const Block& observations) const {
    thread_local Scratch<double> scratch;
    const Tile all = scratch.tile(width() + 1, observations.size());
    const std::span<double> totals = all.row(width());
    Counts counts{all.band(0, width()), totals};
    for (std::size_t column = 0; column < width(); ++column)
      std::ranges::copy(observations.reals(column), &all(column, 0));
    std::ranges::fill(totals, 0);
    add_rows(counts.present, totals.data());
    for (std::size_t n = 0; n < totals.size(); ++n) {
      if (totals[n] >= trials_.value_or(0)) continue;
      counts.incomplete.push_back(n);
      totals[n] = 0;
      for (std::size_t column = 0; column < width(); ++column)
        totals[n] += all(column, n) = std::isnan(all(column, n)) ? 0 : all(column, n);
    }
    return counts;
  }

  /// The probability of the columns that row n lacks, or else of those that it has.
  double mass(const Block& observations, std::size_t n, std::size_t state, bool of_missing) const {
    double total = 0;
    for (std::size_t column = 0; column < width(); ++column)
      total += std::isnan(observations.reals(column)[n]) == of_missing
                   ? probabilities_.values(state, column)
                   : 0;
    return total;
  }

  Parameter probabilities_;
  Pseudocount pseudocount_;
  std::optional<double> trials_;
  LinearScores scores_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Multinomial)
