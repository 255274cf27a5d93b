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
    std::vector<ColumnSpec> specs =
        offered_columns(in_order(offered), ColumnKind::real, states().size());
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

 private:
  /// By the states' names, in any letter case, if the columns have them all.
  Names in_order(const Names& offered) const {
    if (!states().are_named()) return offered;
    if (offered.empty()) return states().vocabulary()->names();
    Names ordered;
    bool is_misplaced = false;
    for (std::size_t state = 0; state < states().size(); ++state) {
      auto found = std::ranges::find(offered, states()[state]);
      if (found == offered.end())
        found = std::ranges::find(offered, fold_case(states()[state]),
                                  [](const std::string& name) { return fold_case(trim(name)); });
      if (found == offered.end()) continue;
      ordered.push_back(*found);
      is_misplaced |= found - offered.begin() != static_cast<std::ptrdiff_t>(state);
    }
    if (!is_misplaced || offered == numbered(offered.size()) || offered.size() != states().size())
      return offered;
    if (ordered.size() == offered.size()) return ordered;
    throw InputError(cat(
        "the columns (", list_of(offered), ") have only some of the states' names (",
        list_of(states().vocabulary()->names()), "), in another order; rename or reorder them"));
  }
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Precomputed)
