// The data already holds each state's log density, such as a neural network gave it.

#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

class Precomputed final : public Copyable<Precomputed, Emission> {
 public:
  static Declaration declaration() {
    return {.name = "precomputed",
            .summary =
                "A column of log densities for each state, in their order or under their names; "
                "-inf rules a state out.",
            .example = "precomputed"};
  }

  Precomputed(const Options& /*options*/, const Context& context) : Copyable(context) {}

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    const Names& names = states().vocabulary()->names();
    const auto is_state = [&](const std::string& name) {
      return states().vocabulary()->find(name) != missing_symbol;
    };
    const bool is_by_name =
        states().are_named() && (offered.empty() || (offered.size() == names.size() &&
                                                     std::ranges::all_of(offered, is_state)));
    std::vector<ColumnSpec> specs =
        offered_columns(is_by_name ? names : offered, ColumnKind::real, names.size());
    for (ColumnSpec& spec : specs) spec.least = log_zero;
    const auto objection = [](std::span<const double> row) {
      const auto is_missing = [](double value) { return std::isnan(value); };
      return std::ranges::all_of(row, is_missing) || std::ranges::none_of(row, is_missing)
                 ? ""
                 : "has log densities for only some states; write -inf to rule one out, or leave "
                   "them all out";
    };
    specs[0].rule = std::make_shared<const RowRule>(RowRule{specs.size(), objection});
    return specs;
  }

  void log_densities(const Block& observations, Tile out) const override {
    for (std::size_t state = 0; state < out.rows; ++state) {
      std::ranges::transform(observations.reals(state), &out(state, 0),
                             [](double value) { return std::isnan(value) ? 0 : value; });
    }
  }

  void sample(std::span<const State> /*states*/, Random& /*random*/, Tile /*out*/) const override {
    throw InputError(
        "precomputed densities do not say what an observation is, so none can be sampled");
  }

  // There is nothing to learn.
  std::vector<Parameter*> parameters() override { return {}; }
  void adapt(std::span<const ColumnSummary> /*columns*/) override {}
  std::size_t statistics_size() const override { return 0; }
  void accumulate(const Block& /*observations*/, ConstTile /*weights*/,
                  std::span<double> /*statistics*/) const override {}
  void update(std::span<double> /*statistics*/, Update& /*update*/) override {}
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Precomputed)
