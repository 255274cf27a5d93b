// Positive values, such as step lengths, with perhaps a mass at exactly zero.

#include <cmath>

#include "baum/base/special.hpp"
#include "baum/model/exponential_family.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

constexpr double least_shape = 1e-6;
/// A spread of a ten-thousandth of the mean. Beyond it, the density would be mostly rounding.
constexpr double most_shape = 1e8;

class Gamma final : public Copyable<Gamma, ExponentialFamily>, public KnownMoments {
 public:
  static Declaration declaration() {
    return {.name = "gamma",
            .summary = "Positive values with mean shape × scale, and if asked, zeros too.",
            .options = {{"shapes", Type::table, "A row per state, a column per column of data."},
                        {"scales", Type::table, "The same shape as `shapes`."},
                        {"zero_mass", Type::flag,
                         "Whether a value may be exactly 0. Giving `zeros` says so too.",
                         Setting::flag(false)},
                        {"zeros", Type::table,
                         "The probability of exactly 0; the same shape as `shapes`."}},
            .example = "{type: gamma, shapes: [1.5, 6], scales: [0.4, 2], zeros: [0.2, 0.05]}"};
  }

  Gamma(const Options& options, const Context& context)
      : Copyable(context, feature_count),
        shapes_("shapes", Domain::positive, Shape::by_state, options["shapes"], states()),
        scales_("scales", Domain::positive, Shape::by_state, options["scales"], states()),
        zeros_("zeros", Domain::probability, Shape::by_state, options["zeros"], states()),
        has_zeros_(options["zero_mass"].as_flag() || zeros_.given) {
    common_width({&shapes_, &scales_, &zeros_});
  }

  std::vector<Parameter*> parameters() override {
    if (has_zeros_) return {&scales_, &shapes_, &zeros_};
    return {&scales_, &shapes_};
  }

  void adapt(std::span<const ColumnSummary> columns) override {
    shapes_.default_to(std::vector(columns.size(), 1.0), states());
    scales_.default_to(
        for_each_column(columns,
                        [](const auto& column) { return column.mean > 0 ? column.mean : 1; }),
        states());
    zeros_.default_to(std::vector(columns.size(), 0.01), states());
  }

  double mean(State state, std::size_t column) const override {
    return (1 - zero(state, column)) * shapes_.values(state, column) *
           scales_.values(state, column);
  }
  double variance(State state, std::size_t column) const override {
    return mean(state, column) * scales_.values(state, column) *
           (1 + zero(state, column) * shapes_.values(state, column));
  }

 private:
  enum Feature : std::uint8_t { any, is_positive, is_zero, value, logarithm, feature_count };

  double zero(State state, std::size_t column) const {
    return has_zeros_ ? zeros_.values(state, column) : 0;
  }

  ColumnSpec support() const override {
    return {.least = has_zeros_ ? 0 : ColumnSpec::above_zero,
            .advice = has_zeros_ ? "" : "for zeros, set zero_mass: true"};
  }

  void describe(std::span<const double> values, Tile features) const override {
    for (std::size_t n = 0; n < values.size(); ++n) {
      features(is_positive, n) = values[n] > 0 ? 1 : 0;
      features(is_zero, n) = values[n] > 0 ? 0 : 1;
      features(value, n) = values[n];
      features(logarithm, n) = values[n] > 0 ? std::log(values[n]) : 0;
    }
  }

  std::vector<double> coefficients(State state, std::size_t column) const override {
    const double shape = shapes_.values(state, column);
    const double scale = scales_.values(state, column);
    return {0, std::log1p(-zero(state, column)) - log_gamma(shape) - shape * std::log(scale),
            has_zeros_ ? std::log(zero(state, column)) : 0, -1 / scale, shape - 1};
  }

  void estimate(State state, std::size_t column, std::span<const double> sums,
                Update& update) override {
    if (has_zeros_ && !zeros_.frozen) {
      const double positive = std::max(sums[is_positive], update.least_count);
      const double none = std::max(sums[is_zero], update.least_count);
      // Rounding must not rule out a value that was seen.
      zeros_.values(state, column) =
          std::min(none / (none + positive), positive > 0 ? std::nextafter(1.0, 0.0) : 1);
    }
    if (sums[is_positive] < negligible_weight) return;
    const double average = sums[value] / sums[is_positive];
    const double average_log = sums[logarithm] / sums[is_positive];
    double& shape = shapes_.values(state, column);
    double& scale = scales_.values(state, column);
    if (!shapes_.frozen) {
      const auto fall = [&](double tried) {
        return digamma(tried) + std::log(scales_.frozen ? scale : average / tried) - average_log;
      };
      const double most = std::max(most_shape, shape);
      shape = root_of_rising(fall, std::min(least_shape, shape), most);
      if (shape == most) update.floored.push_back(state);
    }
    if (!scales_.frozen) scale = std::max(average / shape, ColumnSpec::above_zero);
  }

  double draw(State state, std::size_t column, Random& random) const override {
    if (has_zeros_ && random.uniform() < zero(state, column)) return 0;
    return std::max(scales_.values(state, column) * random.gamma(shapes_.values(state, column)),
                    ColumnSpec::above_zero);
  }

  Parameter shapes_;
  Parameter scales_;
  Parameter zeros_;
  bool has_zeros_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Gamma)
