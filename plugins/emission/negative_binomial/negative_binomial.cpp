// Counts with variance mean + mean^2 / dispersion, independently in each column.

#include "baum/base/lookup.hpp"
#include "baum/base/special.hpp"
#include "baum/runtime/plugin.hpp"
#include "tally.hpp"

namespace baum {
namespace {

constexpr double least_mean = 1e-300;
constexpr double least_dispersion = 1e-6;

/// By then the family is Poisson's, or else the likelihood's slope is mostly rounding.
double most_dispersion(double mean) { return std::clamp(1e6 * mean, 1e3, 1e12); }

class NegativeBinomial final : public Copyable<NegativeBinomial, Emission>, public KnownMoments {
 public:
  static Declaration declaration() {
    return {.name = "negative_binomial",
            .summary = "Counts that vary more than Poisson's: by mean + mean² / dispersion.",
            .options = {{"means", Type::table, "A row per state, a column per column of data."},
                        {"dispersions", Type::table,
                         "The same shape as `means`. R calls this `size`, and SciPy `n`."}},
            .example = "{type: negative_binomial, means: [3, 200], dispersions: [0.8, 6]}"};
  }

  NegativeBinomial(const Options& options, const Context& context)
      : Copyable(context),
        means_("means", Domain::positive, Shape::by_state, options["means"], states()),
        dispersions_("dispersions", Domain::positive, Shape::by_state, options["dispersions"],
                     states()) {
    width();  // refuses tables that differ
  }

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    std::vector<ColumnSpec> specs = offered_columns(offered, ColumnKind::count, width());
    for (ColumnSpec& spec : specs) spec.most = tally::largest_count;
    return specs;
  }

  std::vector<Parameter*> parameters() override { return {&means_, &dispersions_}; }

  void adapt(std::span<const ColumnSummary> columns) override {
    require_memory(
        64.0 * static_cast<double>(columns.size() * states().size() * tally::points().size()),
        "the tallies of counts");
    means_.default_to(
        for_each_column(columns,
                        [](const auto& column) { return std::max(column.mean, least_mean); }),
        states());
    dispersions_.default_to(std::vector(columns.size(), 1.0), states());
  }

  void refresh() override {
    terms_.clear();
    small_.clear();
    for (std::size_t column = 0; column < width(); ++column) {
      Matrix table(1 + tally::exact_counts, states().size());
      for (std::size_t state = 0; state < states().size(); ++state) {
        const NegativeBinomialLogs& logs =
            terms_.emplace_back(means_.values(state, column), dispersions_.values(state, column));
        for (std::int32_t count = 0; count < tally::exact_counts; ++count)
          table(1 + count, state) = logs(count);
      }
      small_.emplace_back(std::move(table), -1);
    }
  }

  void log_densities(const Block& observations, Tile out) const override {
    thread_local Scratch<double> scratch;
    thread_local std::vector<std::int32_t> keys;
    for (std::size_t column = 0; column < observations.width(); ++column) {
      const std::span<const double> counts = observations.reals(column);
      const Tile own = column == 0 ? out : scratch.tile(out.rows, out.columns);
      tally::find_keys(counts, keys);
      small_[column].fill(keys, own);
      for (std::size_t n = 0; n < counts.size(); ++n) {
        if (!(counts[n] >= tally::exact_counts)) continue;
        const double arrangements = log_factorial(counts[n]);
        for (std::size_t state = 0; state < out.rows; ++state)
          own(state, n) = terms_[column * out.rows + state](counts[n], arrangements);
      }
      for (std::size_t state = 0; state < out.rows && column > 0; ++state)
        std::ranges::transform(out.row(state), own.row(state), &out(state, 0), std::plus());
    }
  }

  std::size_t statistics_size() const override {
    return means_.values.flat().size() * (1 + tally::points().size());
  }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    for (std::size_t column = 0; column < observations.width(); ++column)
      tally::add(observations.reals(column), weights, tally_of(statistics, column));
  }

  void update(std::span<double> statistics, Update& update) override {
    for (State state = 0; state < std::ssize(states()); ++state) {
      bool has_data = false;
      for (std::size_t column = 0; column < width(); ++column)
        has_data |= estimate(state, column, tally_of(statistics, column).slice(state, 1));
      if (!has_data) update.empty.insert(state);
    }
  }

  void sample(std::span<const State> states, Random& random, Tile out) const override {
    for (std::size_t n = 0; n < states.size(); ++n) {
      for (std::size_t column = 0; column < out.rows; ++column) {
        const double dispersion = dispersions_.values(states[n], column);
        const double rate = mean(states[n], column) * random.gamma(dispersion) / dispersion;
        out(column, n) = random.poisson(std::max(rate, least_mean));
      }
    }
  }

  double mean(State state, std::size_t column) const override {
    return means_.values(state, column);
  }
  double variance(State state, std::size_t column) const override {
    return mean(state, column) * (1 + mean(state, column) / dispersions_.values(state, column));
  }

 private:
  std::size_t width() const { return common_width({&means_, &dispersions_}); }
  Tile tally_of(std::span<double> statistics, std::size_t column) const {
    return as_tile(as_tile(statistics, means_.values.columns()).row(column),
                   1 + tally::points().size());
  }

  /// False if there is no data.
  bool estimate(State state, std::size_t column, ConstTile weights) {
    const std::span<const double> points = tally::points();
    const auto total_of = [&](const auto& function) {
      double total = 0;
      for (std::size_t point = 0; point < points.size(); ++point)
        total += weights(1 + point, 0) == 0 ? 0 : weights(1 + point, 0) * function(points[point]);
      return total;
    };
    const double weight = total_of([](double /*count*/) { return 1; });
    if (weight < negligible_weight) return false;
    const double average = total_of(std::identity()) / weight;
    double& mean = means_.values(state, column);
    double& dispersion = dispersions_.values(state, column);
    if (!means_.frozen) mean = std::max(average, least_mean);
    if (dispersions_.frozen || mean < negligible_weight) return true;

    const auto fall = [&](double tried) {
      return std::log1p(mean / tried) + (average - mean) / (tried + mean) -
             total_of([&](double count) { return digamma_rise(tried, count); }) / weight;
    };
    dispersion = root_of_rising(fall, std::min(least_dispersion, dispersion),
                                std::max(most_dispersion(mean), dispersion));
    return true;
  }

  Parameter means_;
  Parameter dispersions_;
  std::vector<NegativeBinomialLogs> terms_;  ///< By column, then by state.
  std::vector<Lookup> small_;                ///< By column: the log densities of small counts.
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::NegativeBinomial)
