// Each state has its own probabilities over a fixed set of symbols.

#include <numeric>

#include "baum/base/lazy.hpp"
#include "baum/base/lookup.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

/// The symbols as listed, or as a given table implies; null if the data is to supply them.
std::shared_ptr<const Vocabulary> given_symbols(const Options& options) {
  const Setting& table = options["probabilities"];
  Vocabulary symbols(options["symbols"].as_names());
  if (!options["symbols"].is_null()) {
    if (symbols.size() == 0) options["symbols"].refuse("the list of symbols is empty");
  } else if (!table.is_null()) {
    for (const Setting& row : table.items()) {
      for (const std::string& key : row.keys()) symbols.add(compose(key).value_or(key));
    }
    const Setting& first_row = table.items().empty() ? table : table.items()[0];
    if (symbols.size() == 0) symbols = Vocabulary(numbered(typed_width(first_row)));
  } else {
    return nullptr;
  }
  return std::make_shared<const Vocabulary>(std::move(symbols));
}

class Categorical final : public Copyable<Categorical, Emission>,
                          public DirectProbabilities,
                          public ChosenDensities,
                          public Conjugate {
 public:
  static Declaration declaration() {
    return {
        .name = "categorical",
        .summary = "One symbol per step, from a table of probabilities for each state.",
        .options =
            {{"symbols", Type::names,
              "The alphabet. Unset: the table's keys or 0, 1, 2..., or else the data's symbols."},
             {"probabilities", Type::table, "A row per state, a column per symbol."},
             Pseudocount::option(),
             {.name = "unknown",
              .help = "What a symbol outside the alphabet is.",
              .fallback = Setting::text("error"),
              .choices = {"error", "missing"}}},
        .example =
            "{type: categorical, symbols: [a, b, c], probabilities: [[0.6, 0.3, 0.1], [0.1, 0.2, "
            "0.7]]}",
    };
  }

  Categorical(const Options& options, const Context& context)
      : Copyable(context),
        symbols_(given_symbols(options)),
        probabilities_("probabilities", Domain::distribution, Shape::by_state,
                       options["probabilities"], states(), symbols_.get()),
        pseudocount_(options),
        unknown_is_missing_(options["unknown"].as_text() == "missing") {}

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    std::vector<ColumnSpec> specs = offered_columns(offered, ColumnKind::symbol, 1);
    specs[0].symbols = symbols_;
    specs[0].unknown_is_missing = unknown_is_missing_;
    return specs;
  }

  std::vector<Parameter*> parameters() override { return {&probabilities_}; }

  void adapt(std::span<const ColumnSummary> columns) override {
    symbols_ = columns[0].spec.symbols;
    const auto size = static_cast<double>(symbols_->size());
    require_memory(
        32 * size * static_cast<double>(states().size()),
        cat("a table of ", states().size(), " states by ", symbols_->size(), " symbols"));
    probabilities_.default_to(std::vector(symbols_->size(), 1 / size), states());
  }

  void refresh() override {
    by_symbol_.reset();
    log_by_symbol_.reset();
  }

  void log_densities(const Block& observations, Tile out) const override {
    logs().fill(observations.symbols(0), out, observations.may_be_missing(0));
  }

  void chosen_log_densities(const Block& observation, std::span<const State> states,
                            std::span<double> out) const override {
    const auto row = logs().rows().row(observation.symbols(0)[0] - missing_symbol);
    std::ranges::transform(states, out.begin(), [&](State state) { return row[state]; });
  }

  void probabilities(const Block& observations, Tile out) const override {
    by_symbol_.get([this] { return Lookup(by_symbol(), missing_symbol); })
        .fill(observations.symbols(0), out, observations.may_be_missing(0));
  }

  std::size_t statistics_size() const override { return (symbols_->size() + 1) * states().size(); }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    add_to_rows(observations.symbols(0), missing_symbol, weights,
                as_tile(statistics, symbols_->size() + 1));
  }

  void update(std::span<double> statistics, Update& update) override {
    const Matrix counts = transposed(without_missing(statistics));
    for (std::size_t state = 0; state < counts.rows(); ++state) {
      if (!pseudocount_.estimate(probabilities_, state, counts.row(state), update)) {
        update.empty.insert(static_cast<State>(state));
      }
    }
  }

  double log_prior() const override { return probabilities_.log_prior(pseudocount_.under_em()); }
  void check_prior(const Component& user) const override { pseudocount_.require_proper(user); }

  void sample(std::span<const State> states, Random& random, Tile out) const override {
    Matrix totals = probabilities_.values;
    for (std::size_t state = 0; state < totals.rows(); ++state) {
      const std::span<double> row = totals.row(state);
      std::partial_sum(row.begin(), row.end(), row.begin());
    }
    for (std::size_t n = 0; n < states.size(); ++n) {
      out(0, n) = static_cast<double>(random.pick(totals.row(states[n])));
    }
  }

  void save(Setting& block) const override {
    block.set("symbols", Setting::list(symbols_->names()));
    Emission::save(block);
  }

 private:
  /// A row per symbol, so that one observation touches one run of memory however large the
  /// vocabulary. The first row stands for a missing value. The statistics are laid out alike.
  Matrix by_symbol() const {
    Matrix table(symbols_->size() + 1, states().size(), 1);
    transpose(probabilities_.values.tile(), without_missing(table.flat()));
    return table;
  }

  const Lookup& logs() const {
    return log_by_symbol_.get([this] { return Lookup(logarithms(by_symbol()), missing_symbol); });
  }

  Tile without_missing(std::span<double> table) const {
    return as_tile(table.subspan(states().size()), symbols_->size());
  }

  std::shared_ptr<const Vocabulary> symbols_;
  Parameter probabilities_;
  Pseudocount pseudocount_;
  bool unknown_is_missing_;
  Lazy<Lookup> by_symbol_;
  Lazy<Lookup> log_by_symbol_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Categorical)
