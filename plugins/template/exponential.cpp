// Waiting times: each state has a rate, and emits x >= 0 with density rate * exp(-rate * x).

#include <baum/runtime/plugin.hpp>
#include <cmath>

namespace {

using namespace baum;

class Exponential final : public Copyable<Exponential, Emission> {
 public:
  static Declaration declaration() {
    return {.name = "exponential",
            .summary = "Waiting times, with a rate for each state.",
            .options = {{"rates", Type::table, "Events per unit of time, by state."}},
            .example = "{type: exponential, rates: [0.2, 3]}"};
  }

  Exponential(const Options& options, const Context& context)
      : Copyable(context),
        rates_("rates", Domain::positive, Shape::by_state, options["rates"], states(), 1) {}

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    std::vector<ColumnSpec> specs = offered_columns(offered, ColumnKind::real, 1);
    specs[0].least = 0;  // reading refuses a negative value, and names its line
    return specs;
  }

  // Listed here, the rates are saved, frozen and counted for you.
  std::vector<Parameter*> parameters() override { return {&rates_}; }

  // Any valid values will do: each restart learns better ones through `update`.
  void adapt(std::span<const ColumnSummary> columns) override {
    const double mean = columns[0].mean > 0 ? columns[0].mean : 1;
    rates_.default_to(std::vector{1 / mean}, states());
    highest_rate_ = 1e12 / mean;
  }

  void log_densities(const Block& observations, Tile out) const override {
    const std::span<const double> x = observations.reals(0);
    for (std::size_t state = 0; state < out.rows; ++state) {
      const double rate = rates_.values(state, 0);
      const double log_rate = std::log(rate);
      for (std::size_t n = 0; n < x.size(); ++n) {
        out(state, n) = std::isnan(x[n]) ? 0 : log_rate - rate * x[n];
      }
    }
  }

  // For each state: the weighted number of events, and the weighted time that they took.
  std::size_t statistics_size() const override { return 2 * states().size(); }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    const std::span<const double> x = observations.reals(0);
    for (std::size_t state = 0; state < weights.rows; ++state) {
      for (std::size_t n = 0; n < x.size(); ++n) {
        if (std::isnan(x[n])) continue;
        statistics[2 * state] += weights(state, n);
        statistics[2 * state + 1] += weights(state, n) * x[n];
      }
    }
  }

  void update(std::span<double> statistics, Update& update) override {
    for (State state = 0; state < static_cast<State>(states().size()); ++state) {
      const double events = statistics[2 * state];
      const double time = statistics[2 * state + 1];
      if (events < negligible_weight) {
        update.empty.insert(state);
      } else if (!rates_.frozen) {
        // A state that holds only zeros would have an infinite rate.
        rates_.values(state, 0) = std::min(events / time, highest_rate_);
        if (events / time > highest_rate_) update.floored.push_back(state);
      }
    }
  }

  void sample(std::span<const State> states, Random& random, Tile out) const override {
    for (std::size_t n = 0; n < states.size(); ++n) {
      out(0, n) = random.exponential() / rates_.values(states[n], 0);
    }
  }

 private:
  Parameter rates_;
  double highest_rate_ = HUGE_VAL;
};

}  // namespace

BAUM_PLUGIN(Exponential)
