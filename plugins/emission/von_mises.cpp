// Angles: log p(x) = concentration * cos(x - mean) - log(2 pi I0(concentration)).

#include <cmath>
#include <numbers>

#include "baum/base/special.hpp"
#include "baum/model/exponential_family.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

constexpr double turn = 2 * std::numbers::pi;
constexpr double least_concentration = 1e-10;
/// A spread of a ten-thousandth of a radian. Beyond it, the density would be mostly rounding.
constexpr double most_concentration = 1e8;

class VonMises final : public Copyable<VonMises, ExponentialFamily> {
 public:
  static Declaration declaration() {
    return {.name = "von_mises",
            .summary = "Angles in radians, from -2π to 2π.",
            .options = {{"means", Type::table,
                         "The likeliest angle: a row per state, a column per column of data."},
                        {"concentrations", Type::table,
                         "The same shape as `means`. Near 0, all angles are alike."}},
            .example = "{type: von_mises, means: [0.2, 2.5], concentrations: [4, 0.8]}"};
  }

  VonMises(const Options& options, const Context& context)
      : Copyable(context, 3),
        means_("means", Domain::real, Shape::by_state, options["means"], states()),
        concentrations_("concentrations", Domain::positive, Shape::by_state,
                        options["concentrations"], states()) {
    means_.period = turn;
    common_width({&means_, &concentrations_});
  }

  std::vector<Parameter*> parameters() override { return {&means_, &concentrations_}; }

  void adapt(std::span<const ColumnSummary> columns) override {
    means_.default_to(std::vector(columns.size(), 0.0), states());
    concentrations_.default_to(std::vector(columns.size(), 1.0), states());
  }

 private:
  // Wide enough for either usual range, however rounded, and narrow enough to catch degrees.
  ColumnSpec support() const override {
    return {.least = -6.3, .most = 6.3, .period = turn, .advice = "angles are in radians"};
  }

  void describe(std::span<const double> angles, Tile features) const override {
    for (std::size_t n = 0; n < angles.size(); ++n) {
      const double angle = angles[n];
      features(1, n) = std::cos(angle);
      features(2, n) = std::sin(angle);
    }
  }

  std::vector<double> coefficients(State state, std::size_t column) const override {
    const double mean = means_.values(state, column);
    const double concentration = concentrations_.values(state, column);
    return {-concentration - std::log(turn * scaled_bessel_i(0, concentration)),
            concentration * std::cos(mean), concentration * std::sin(mean)};
  }

  void estimate(State state, std::size_t column, std::span<const double> sums,
                Update& update) override {
    double& mean = means_.values(state, column);
    double& concentration = concentrations_.values(state, column);
    if (!means_.frozen) mean = std::atan2(sums[2], sums[1]);
    if (concentrations_.frozen) return;
    const double closeness = (sums[1] * std::cos(mean) + sums[2] * std::sin(mean)) / sums[0];
    const auto excess = [&](double tried) {
      return scaled_bessel_i(1, tried) / scaled_bessel_i(0, tried) - closeness;
    };
    const double most = std::max(most_concentration, concentration);
    concentration = root_of_rising(excess, least_concentration, most);
    if (concentration == most) update.floored.push_back(state);
  }

  // Proposals from a wrapped Cauchy distribution, as Best and Fisher have it.
  double draw(State state, std::size_t column, Random& random) const override {
    const double concentration =
        std::max(concentrations_.values(state, column), least_concentration);
    const double r = (1 + std::hypot(1, 2 * concentration)) / (2 * concentration);
    while (true) {
      const double even = turn * (random.uniform() - 0.5);
      const double cosine = std::clamp((1 + r * std::cos(even)) / (r + std::cos(even)), -1.0, 1.0);
      const double c = concentration * (r - cosine);
      if (random.uniform() > c * std::exp(1 - c)) continue;
      return std::remainder(means_.values(state, column) + std::copysign(std::acos(cosine), even),
                            turn);
    }
  }

  Parameter means_;
  Parameter concentrations_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::VonMises)
