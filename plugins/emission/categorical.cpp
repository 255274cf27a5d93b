// Each state has its own probabilities over a fixed set of symbols.

#include <numeric>

#include "baum/base/lazy.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

/// Tables here have a row per symbol, so that one observation touches one run of memory however
/// large the vocabulary. Row 0 stands for a missing value.
std::ptrdiff_t row_of(Symbol symbol) { return std::ptrdiff_t{symbol} - missing_symbol; }

void look_up(const Matrix& table, std::span<const Symbol> symbols, Tile out) {
  // Four observations at a time make each store a run and not a single value.
  std::size_t n = 0;
  for (; n + 4 <= symbols.size(); n += 4) {
    const double* const rows[] = {
        table.row(row_of(symbols[n])).data(), table.row(row_of(symbols[n + 1])).data(),
        table.row(row_of(symbols[n + 2])).data(), table.row(row_of(symbols[n + 3])).data()};
    for (std::size_t state = 0; state < out.rows; ++state) {
      const double run[] = {rows[0][state], rows[1][state], rows[2][state], rows[3][state]};
      std::ranges::copy(run, &out(state, n));
    }
  }
  for (; n < symbols.size(); ++n) {
    for (std::size_t state = 0; state < out.rows; ++state) {
      out(state, n) = table(row_of(symbols[n]), state);
    }
  }
}

void add_counts(std::span<const Symbol> symbols, ConstTile weights, double* counts) {
  const std::size_t states = weights.rows;
  // Four states at a time, read before any is written, so that the additions vectorise.
  std::size_t state = 0;
  for (; state + 4 <= states; state += 4) {
    for (std::size_t n = 0; n < symbols.size(); ++n) {
      double* const run = counts + row_of(symbols[n]) * states + state;
      const double sums[] = {run[0] + weights(state, n), run[1] + weights(state + 1, n),
                             run[2] + weights(state + 2, n), run[3] + weights(state + 3, n)};
      std::ranges::copy(sums, run);
    }
  }
  for (; state < states; ++state) {
    for (std::size_t n = 0; n < symbols.size(); ++n) {
      counts[row_of(symbols[n]) * states + state] += weights(state, n);
    }
  }
}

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

class Categorical final : public Copyable<Categorical, Emission>, public DirectProbabilities {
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
    by_symbol_ = Matrix(symbols_->size() + 1, states().size(), 1);
    transpose(probabilities_.values.tile(), without_missing(by_symbol_.flat()));
    log_by_symbol_.reset();
  }

  void log_densities(const Block& observations, Tile out) const override {
    look_up(log_by_symbol_.get([this] { return logarithms(by_symbol_); }), observations.symbols(0),
            out);
  }

  void probabilities(const Block& observations, Tile out) const override {
    look_up(by_symbol_, observations.symbols(0), out);
  }

  std::size_t statistics_size() const override { return by_symbol_.flat().size(); }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    add_counts(observations.symbols(0), weights, statistics.data());
  }

  void update(std::span<double> statistics, Update& update) override {
    const Matrix counts = transposed(without_missing(statistics));
    for (std::size_t state = 0; state < counts.rows(); ++state) {
      if (!probabilities_.estimate(state, counts.row(state), pseudocount_.in(update))) {
        update.empty.insert(static_cast<State>(state));
      }
    }
  }

  double log_prior() const override { return probabilities_.log_prior(pseudocount_.under_em()); }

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
  Tile without_missing(std::span<double> table) const {
    return as_tile(table.subspan(states().size()), symbols_->size());
  }

  std::shared_ptr<const Vocabulary> symbols_;
  Parameter probabilities_;
  Pseudocount pseudocount_;
  bool unknown_is_missing_;
  Matrix by_symbol_;
  Lazy<Matrix> log_by_symbol_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Categorical)
