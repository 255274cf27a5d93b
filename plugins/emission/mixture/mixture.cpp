// In each state, an observation comes from one of several components, of any family.

#include <numeric>

#include "baum/model/composite.hpp"
#include "components.hpp"
#include "groups.hpp"

namespace baum::mixture {
namespace {

class Mixture final : public Copyable<Mixture, Composite>, public KnownMoments {
 public:
  static Declaration declaration() {
    return {
        .name = "mixture",
        .summary = "A weighted sum of several densities in each state.",
        .options = {{"components", Type::integer, "How many each state has.", Setting(), 1, 10'000},
                    {"of", Type::block,
                     "Their emission, or a list with one for each component. Unset: gaussian."},
                    {"weights", Type::table, "A row per state, a column per component."},
                    Pseudocount::option()},
        .example =
            "{type: mixture, weights: [[0.3, 0.7], [0.6, 0.4]], of: [{type: gaussian, means: [-4, "
            "0], variances: [1, 2]}, "
            "{type: gaussian, means: [2, 7], variances: [0.5, 1]}]}"};
  }

  Mixture(const Options& options, const Context& context)
      : Copyable(context),
        weights_("weights", Domain::distribution, Shape::by_state, options["weights"], states()),
        pseudocount_(options) {
    parts_ = make_components(options, context, weights_);
    weights_.headings = numbered(count());
    common_columns(parts_, {});  // refuses components that differ
  }

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    return common_columns(parts_, offered);
  }

  std::vector<Parameter*> parameters() override {
    std::vector<Parameter*> all = Composite::parameters();
    all.push_back(&weights_);
    return all;
  }
  std::size_t free_parameters() const override {
    return Composite::free_parameters() + weights_.free_count();
  }
  double log_prior() const override {
    return Composite::log_prior() + weights_.log_prior(pseudocount_.under_em());
  }

  void adapt(std::span<const ColumnSummary> columns) override {
    for (const auto& part : parts_) part->adapt(columns);
    weights_.default_to(std::vector(count(), 1 / static_cast<double>(count())), states());
  }

  void refresh() override {
    Composite::refresh();
    log_weights_ = logarithms(transposed(weights_.values.tile()));
  }

  void log_densities(const Block& observations, Tile out) const override {
    Scratch<double> memory;
    const Terms terms = terms_of(observations, memory);
    take_logarithms(terms.totals);
    for (std::size_t state = 0; state < out.rows; ++state)
      std::ranges::transform(terms.totals.row(state), terms.shifts.row(state), &out(state, 0),
                             std::plus());
  }

  // The components' own, then the weight of each state and component.
  std::size_t statistics_size() const override {
    return Composite::statistics_size() + states().size() * count();
  }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    Scratch<double> memory;
    const Terms terms = terms_of(observations, memory);
    for (std::size_t state = 0; state < weights.rows; ++state) {
      // A total is at least 1, unless the state cannot emit the observation.
      std::ranges::transform(weights.row(state), terms.totals.row(state), &terms.totals(state, 0),
                             [](double weight, double total) { return weight / (total + 1e-300); });
    }
    drop_empty_rows(observations, terms.totals);
    for (std::size_t row = 0; row < terms.shares.rows; ++row)
      std::ranges::transform(terms.shares.row(row), terms.totals.row(row % weights.rows),
                             &terms.shares(row, 0), std::multiplies());
    add_shares(observations, terms.shares, statistics);
  }

  void update(std::span<double> statistics, Update& update) override {
    const std::set<State> empty = update.empty;  // a component may be empty where its state is not
    for (const auto& part : parts_) part->update(take(statistics, *part), update);
    update.empty = empty;
    update.is_gradual = true;
    const ConstTile counts = as_tile(statistics, states().size());
    for (State state = 0; state < std::ssize(states()); ++state) {
      if (!pseudocount_.estimate(weights_, state, counts.row(state), update))
        update.empty.insert(state);
    }
  }

  std::size_t modes() const override { return count() * Composite::modes(); }

  void tell_parts_apart(const WeightedData& data, Random& random) override {
    const auto is_blank = [](const auto& part) {
      return !part->parameters().empty() && !part->parameters()[0]->given;
    };
    if (std::ranges::count_if(parts_, is_blank) > 1) {
      const Groups groups(data, states().size(), count(), random);
      std::vector<double> statistics(statistics_size());
      Scratch<double> memory;
      data([&](const Block& observations, ConstTile weights) {
        const Tile shares = memory.tile(count() * weights.rows, weights.columns);
        groups.share_out(observations, weights, shares);
        add_shares(observations, shares, statistics);
      });
      Update first{.least_count = unseen_count};
      update(statistics, first);
      refresh();
    }
    for (const auto& part : parts_) part->tell_parts_apart(data, random);
  }

  void sort_parts() override {
    Composite::sort_parts();
    sort_components(parts_, weights_);
  }

  void sample(std::span<const State> states, Random& random, Tile out) const override {
    std::vector<std::vector<std::size_t>> places(count());
    std::vector<double> totals(count());
    for (std::size_t n = 0; n < states.size(); ++n) {
      const std::span<const double> row = weights_.values.row(states[n]);
      std::partial_sum(row.begin(), row.end(), totals.begin());
      places[random.pick(totals)].push_back(n);
    }
    for (std::size_t part = 0; part < count(); ++part) {
      if (!places[part].empty()) sample_at(*parts_[part], places[part], states, random, out);
    }
  }

  double mean(State state, std::size_t column) const override {
    double total = 0;
    for (std::size_t part = 0; part < count(); ++part)
      total += weights_.values(state, part) * mean_of(*parts_[part], state, column);
    return total;
  }

  double variance(State state, std::size_t column) const override {
    const double centre = mean(state, column);
    double total = 0;
    for (std::size_t part = 0; part < count(); ++part) {
      const double gap = mean_of(*parts_[part], state, column) - centre;
      if (const double weight = weights_.values(state, part); weight > 0)
        total += weight * (variance_of(*parts_[part], state, column) + gap * gap);
    }
    return total;
  }

  void save(Setting& block) const override {
    Setting blocks = Setting::list();
    for (const auto& part : parts_) blocks.push_back(part->saved());
    block.set("components", Setting::integer(std::ssize(parts_)));
    block.set("of", std::move(blocks));
    block.set(weights_.name, weights_.save());
  }

 private:
  /// Weight times density, over exp(shift), in a band of states for each component; and their sum.
  struct Terms {
    Tile shares;
    Tile shifts;
    Tile totals;
  };

  std::size_t count() const { return parts_.size(); }

  // With no gaps between rows, the bands are also the rows of one table whose columns are summed.
  Terms terms_of(const Block& observations, Scratch<double>& memory) const {
    const std::size_t size = states().size();
    const Tile all = memory.flat_tile((count() + 2) * size, observations.size());
    const Terms terms{all.band(0, count() * size), all.band(count() * size, size),
                      all.band((count() + 1) * size, size)};
    for (std::size_t part = 0; part < count(); ++part)
      parts_[part]->log_densities(observations, all.band(part * size, size));
    for (std::size_t row = 0; row < terms.shares.rows; ++row) {
      const double log_weight = log_weights_.flat()[row];
      for (double& value : all.row(row)) value += log_weight;
    }
    const Tile by_component{all.data, count(), size * all.columns, size * all.columns};
    const bool is_sound = is_below_infinity(by_component);
    exponentiate_columns(by_component, {terms.shifts.data, by_component.columns});
    terms.totals.fill(0);
    add_rows(by_component, terms.totals.data);
    if (!is_sound) terms.shifts.fill(std::nan(""));  // so that a component's slip is reported
    return terms;
  }

  /// A row with no values would only slow the weights down.
  static void drop_empty_rows(const Block& observations, Tile weights) {
    for (std::size_t n = 0; n < observations.size() && observations.may_be_missing(0); ++n) {
      std::size_t column = 0;
      while (column < observations.width() && std::isnan(observations.value(column, n))) ++column;
      if (column == observations.width()) weights.slice(n, 1).fill(0);
    }
  }

  void add_shares(const Block& observations, ConstTile shares, std::span<double> statistics) const {
    const std::size_t size = states().size();
    for (std::size_t part = 0; part < count(); ++part)
      parts_[part]->accumulate(observations, shares.band(part * size, size),
                               take(statistics, *parts_[part]));
    for (std::size_t row = 0; row < shares.rows; ++row)
      statistics[row % size * count() + row / size] +=
          std::reduce(shares.row(row).begin(), shares.row(row).end());
  }

  static void sample_at(const Emission& part, std::span<const std::size_t> places,
                        std::span<const State> states, Random& random, Tile out) {
    std::vector<State> own;
    Matrix drawn(out.rows, places.size());
    for (const std::size_t n : places) {
      for (std::size_t row = 0; row < out.rows; ++row) drawn(row, own.size()) = out(row, n);
      own.push_back(states[n]);
    }
    part.sample(own, random, drawn.tile());
    for (std::size_t index = 0; index < places.size(); ++index) {
      for (std::size_t row = 0; row < out.rows; ++row) out(row, places[index]) = drawn(row, index);
    }
  }

  Parameter weights_;
  Pseudocount pseudocount_;
  Matrix log_weights_;  ///< A row per component.
};

}  // namespace
}  // namespace baum::mixture

BAUM_PLUGIN(baum::mixture::Mixture)
