// Heavy tails: log p(x) = c(degrees) - log(scale) - (degrees + 1) / 2 * log(t), independently in
// each column, where t = 1 + (x - mean)^2 / (degrees * scale^2).
//
// An update bounds the mean of log(new t / old t) by the logarithm of its mean, and goes to the top
// of that bound. It is tighter than the one behind the usual EM, which barely moves the degrees.

#include <numbers>

#include "baum/base/special.hpp"
#include "baum/model/moments.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

constexpr double least_degrees = 0.5;
/// By then the family is the normal one, for any amount of data.
constexpr double most_degrees = 1e5;

double log_constant(double degrees) {
  return log_gamma_rise(degrees / 2, 0.5) - 0.5 * std::log(degrees * std::numbers::pi);
}

/// The bound as a function of the degrees, from the weighted means of three things.
struct Bound {
  double inverse;    ///< 1 / old t.
  double squares;    ///< ((x - mean) / scale)^2 / old t, with the new mean and scale.
  double logarithm;  ///< log(old t).

  double tail(double degrees) const { return std::log(inverse + squares / degrees) + logarithm; }
  double height(double degrees) const {
    return log_constant(degrees) - (degrees + 1) / 2 * tail(degrees);
  }
  double slope(double degrees) const {
    return digamma_rise(degrees / 2, 0.5) - tail(degrees) +
           (squares - inverse) / (degrees * inverse + squares);
  }
};

class StudentT final : public Copyable<StudentT, Emission>, public KnownMoments {
 public:
  static Declaration declaration() {
    return {.name = "student_t",
            .summary = "Real values with heavy tails, independently in each column.",
            .options = {{"means", Type::table,
                         "The centres: a row per state, a column per column of data."},
                        {"scales", Type::table, "The same shape as `means`."},
                        {"degrees", Type::table,
                         "Of freedom, in the same shape. Fewer give heavier tails."}},
            .example = "{type: student_t, means: [0, 4], scales: [1, 0.5], degrees: [9, 1.5]}"};
  }

  StudentT(const Options& options, const Context& context)
      : Copyable(context),
        means_("means", Domain::real, Shape::by_state, options["means"], states()),
        scales_("scales", Domain::positive, Shape::by_state, options["scales"], states()),
        degrees_("degrees", Domain::positive, Shape::by_state, options["degrees"], states()) {
    width();  // refuses tables that differ
  }

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    return offered_columns(offered, ColumnKind::real, width());
  }

  std::vector<Parameter*> parameters() override { return {&means_, &scales_, &degrees_}; }

  void adapt(std::span<const ColumnSummary> columns) override {
    floors_ = for_each_column(columns, variance_floor);
    means_.default_to(for_each_column(columns, std::mem_fn(&ColumnSummary::median)), states());
    scales_.default_to(
        for_each_column(columns,
                        [](const auto& column) {
                          const double deviation = std::sqrt(starting_variance(column));
                          return column.robust_deviation > 0 ? column.robust_deviation : deviation;
                        }),
        states());
    degrees_.default_to(std::vector(columns.size(), 5.0), states());
  }

  void refresh() override {
    constants_ = rates_ = means_.values;
    for (std::size_t cell = 0; cell < constants_.flat().size(); ++cell) {
      const double scale = scales_.values.flat()[cell];
      constants_.flat()[cell] = log_constant(degrees_.values.flat()[cell]) - std::log(scale);
      rates_.flat()[cell] = 1 / (scale * std::sqrt(degrees_.values.flat()[cell]));
    }
  }

  void log_densities(const Block& observations, Tile out) const override {
    thread_local Scratch<double> scratch;
    const Tile logs = scratch.tile(out.rows, out.columns);
    out.fill(0);
    for (std::size_t column = 0; column < observations.width(); ++column) {
      const std::span<const double> values = observations.reals(column);
      fill_t(values, column, logs);
      take_logarithms(logs);
      for (std::size_t state = 0; state < out.rows; ++state) {
        const double constant = constants_(state, column);
        const double power = (degrees_.values(state, column) + 1) / 2;
        for (std::size_t n = 0; n < out.columns; ++n)
          logs(state, n) = constant - power * logs(state, n);
        clear_missing(observations, column, logs.band(state, 1));
        std::ranges::transform(out.row(state), logs.row(state), &out(state, 0), std::plus());
      }
    }
  }

  // For each column: each state's moments with weights over t; then its weight; then its sum of
  // log(t).
  std::size_t statistics_size() const override {
    return means_.values.flat().size() * (moments_size + 2);
  }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    thread_local Scratch<double> scratch;
    const std::size_t size = weights.rows;
    const Tile both = scratch.tile(2 * size, weights.columns);
    const Tile t = both.band(0, size);
    const Tile own = both.band(size, size);
    for (std::size_t column = 0; column < observations.width(); ++column) {
      const std::span<double> sums = sums_of(statistics, column);
      fill_t(observations.reals(column), column, t);
      for (std::size_t state = 0; state < size; ++state)
        std::ranges::transform(weights.row(state), t.row(state), &own(state, 0), std::divides());
      clear_missing(observations, column, own);
      add_moments(observations.some_columns(column, 1), own, means_.values.tile().slice(column, 1),
                  sums);
      take_logarithms(t);
      own.band(0, 1).fill(1);
      clear_missing(observations, column, both);
      add_inner_products(own.band(0, 1), weights,
                         as_tile(sums.subspan(moments_size * size, size), 1));
      for (std::size_t state = 0; state < size; ++state)
        add_inner_products(t.band(state, 1), weights.band(state, 1),
                           as_tile(sums.last(size).subspan(state, 1), 1));
    }
  }

  void update(std::span<double> statistics, Update& update) override {
    update.is_gradual = true;
    const std::size_t size = states().size();
    for (State state = 0; state < std::ssize(states()); ++state) {
      bool has_data = false;
      for (std::size_t column = 0; column < width(); ++column) {
        const std::span<double> sums = sums_of(statistics, column);
        double* const moments = &sums[moments_size * state];
        double& scale = scales_.values(state, column);
        Spread spread;
        spread.add(moments, means_.values(state, column), means_.frozen);
        if (!scales_.frozen)
          scale = std::sqrt(spread.estimate(scale * scale, floors_[column], state, update));
        has_data |= spread.has_data();
        if (degrees_.frozen || !spread.has_data()) continue;
        const double weight = sums[moments_size * size + state];
        climb({moments[0] / weight, moments[2] / weight / (scale * scale),
               sums.last(size)[state] / weight},
              degrees_.values(state, column));
      }
      if (!has_data) update.empty.insert(state);
    }
  }

  void sample(std::span<const State> states, Random& random, Tile out) const override {
    for (std::size_t n = 0; n < states.size(); ++n) {
      for (std::size_t column = 0; column < out.rows; ++column) {
        const double half = degrees_.values(states[n], column) / 2;
        const double stretch = std::sqrt(half / std::max(random.gamma(half), 1e-200));
        out(column, n) =
            mean(states[n], column) + scales_.values(states[n], column) * stretch * random.normal();
      }
    }
  }

  double mean(State state, std::size_t column) const override {
    return means_.values(state, column);
  }
  double variance(State state, std::size_t column) const override {
    const double degrees = degrees_.values(state, column);
    return degrees > 2 ? std::pow(scales_.values(state, column), 2) * degrees / (degrees - 2)
                       : HUGE_VAL;
  }

 private:
  std::size_t width() const { return common_width({&means_, &scales_, &degrees_}); }
  std::span<double> sums_of(std::span<double> statistics, std::size_t column) const {
    return as_tile(statistics, means_.values.columns()).row(column);
  }

  void fill_t(std::span<const double> values, std::size_t column, Tile out) const {
    for (std::size_t state = 0; state < out.rows; ++state) {
      std::ranges::transform(
          values, &out(state, 0),
          [centre = means_.values(state, column), rate = rates_(state, column)](double x) {
            return 1 + (x - centre) * rate * ((x - centre) * rate);
          });
    }
  }

  static void clear_missing(const Block& observations, std::size_t column, Tile table) {
    for (std::size_t n = 0; n < table.columns && observations.may_be_missing(column); ++n) {
      if (std::isnan(observations.reals(column)[n])) table.slice(n, 1).fill(0);
    }
  }

  static void climb(const Bound& bound, double& degrees) {
    const double best =
        root_of_rising([&](double tried) { return -bound.slope(tried); },
                       std::min(least_degrees, degrees), std::max(most_degrees, degrees));
    if (bound.height(best) >= bound.height(degrees) - 1e-14) degrees = best;
  }

  Parameter means_;
  Parameter scales_;
  Parameter degrees_;
  std::vector<double> floors_;
  Matrix constants_;
  Matrix rates_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::StudentT)
