// The next state depends on this one and on the symbol that it produced. The inner states are
// pairs only so that the emission can depend on the state before; the weights do not.

#include "baum/base/kernels.hpp"
#include "baum/base/lazy.hpp"
#include "baum/base/lookup.hpp"
#include "baum/model/move_table.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

class Lexical final : public Copyable<Lexical, PairTransition> {
 public:
  static Declaration declaration() {
    return {
        .name = "lexical",
        .summary = "The next state depends on this one and, if it is common, on its word.",
        .options =
            {{"common", Type::integer, "How many of the commonest words get moves of their own.",
              Setting::integer(500), 1, 100'000},
             {"smoothing", Type::number,
              "How many counts of `probabilities` a word's row gets for each successor that it has "
              "seen.",
              Setting::number(3), 1e-6, 1e15},
             {"probabilities", Type::table, "The moves after any word. A zero stays zero."},
             {"words", Type::block, "The common words, in lower case. Unset: from the data."},
             {"counts", Type::table,
              "A row per from-state: for each of those words in turn, the moves to each state."},
             Pseudocount::option(),
             Pseudocount::stickiness_option()},
        .example =
            "{type: lexical, probabilities: [[0.9, 0.1], [0.3, 0.7]], words: ['0'], counts: [[1, "
            "5], [4, 0]]}"};
  }

  Lexical(const Options& options, const Context& context)
      : Copyable(context),
        moves_(*this, options, context.end),
        words_(options["words"].as_lines()),
        counts_("counts", Domain::count, Shape::by_state, options["counts"], states(),
                words_.size() * size()),
        common_(options["common"].as_integer()),
        smoothing_(options["smoothing"].as_number()) {}

  std::vector<ColumnSpec> covariates() const override {
    return {{.name = "last word", .kind = ColumnKind::symbol, .is_open = true, .lag = 1}};
  }

  std::vector<Parameter*> parameters() override {
    std::vector<Parameter*> all = Transition::parameters();
    all.insert(all.end(), {&moves_.parameter(), &counts_});
    return all;
  }

  std::size_t free_parameters() const override {
    return moves_.free_parameters(*this) + counts_.free_count();
  }
  double log_prior() const override { return moves_.log_prior(*this); }

  void adapt(std::span<const ColumnSummary> columns) override {
    Transition::adapt(columns);
    moves_.guess(*this, [](std::size_t /*from*/, std::size_t /*cell*/) { return 1.0; });
    if (settings()["words"].is_null()) {
      words_ = Vocabulary();
      for (const Symbol symbol : columns[0].commonest(0)) {
        if (words_.size() < common_) words_.add(fold_case((*columns[0].spec.symbols)[symbol]));
      }
      rows_.reset();
    }
    require_memory(48 * static_cast<double>(statistics_size()), "the moves after common words");
    counts_.default_to(std::vector<double>(words_.size() * size()), states());
  }

  void initialise(double stay, Random& random) override { moves_.guess(*this, stay, random); }

  void refresh() override {
    Matrix table(words_.size() + 1, size() * size());
    const Matrix& plain = moves_.parameter().values;
    std::ranges::copy(plain.flat(), table.row(0).begin());
    for (std::size_t word = 0; word < words_.size(); ++word) {
      for (std::size_t now = 0; now < size(); ++now) {
        std::vector<double> uses(size());
        for (std::size_t next = 0; next < size(); ++next)
          uses[next] = plain(now, next) > 0 ? counts_.values(now, word * size() + next) : 0;
        const std::vector<double> row = interpolated(uses, plain.row(now), smoothing_);
        const double factor = sum(row) > 0 ? sum(plain.row(now)) / sum(row) : 0;
        std::ranges::transform(row, &table(word + 1, now * size()),
                               [&](double count) { return count * factor; });
      }
    }
    weights_ = std::make_shared<const Lookup>(std::move(table), missing_symbol);
    logs_.reset();
  }

  void successors(State from, const Block& covariates, std::vector<Edge>& edges) const override {
    const std::size_t first = from % size() * size();
    const auto row = weights_->rows().row(keys_of(covariates)[0] - missing_symbol);
    for (std::size_t to = first; to < first + size(); ++to) {
      if (row[to] > 0) edges.push_back({static_cast<State>(to), row[to]});
    }
  }

  void forward(const ConstTile& in, const Block& covariates, const Tile& out) const override {
    weights_->fill(keys_of(covariates), out.band(0, size() * size()));
    spread(folded(in, add_entries), multiply_entries, out);
    out.band(size() * size(), size()).fill(0);
  }

  void max_forward(const ConstTile& in, const Block& covariates, const Tile& out) const override {
    logs_.get([this] { return Lookup(logarithms(Matrix(weights_->rows())), missing_symbol); })
        .fill(keys_of(covariates), out.band(0, size() * size()));
    spread(folded(in, max_entries), add_entries, out);
    out.band(size() * size(), size()).fill(log_zero);
  }

  void backward(const ConstTile& in, const Block& covariates, const Tile& out) const override {
    const ConstTile ahead = weighted(in, keys_of(covariates));
    out.band(0, size()).fill(0);
    for (std::size_t now = 0; now < size(); ++now)
      add_rows(ahead.band(now * size(), size()), &out(now, 0));
    for (std::size_t inner = size(); inner < out.rows; ++inner)
      std::ranges::copy(out.row(inner - size()), out.row(inner).begin());
  }

  void best_predecessors(const ConstTile& in, const Block& /*covariates*/,
                         std::span<State> states) const override {
    for (std::size_t lane = 0; lane < states.size(); ++lane) {
      std::size_t best = states[lane] / size();
      if (best == size()) continue;
      for (std::size_t inner = best + size(); inner < in.rows; inner += size())
        best = in(inner, lane) > in(best, lane) ? inner : best;
      states[lane] = static_cast<State>(best);
    }
  }

  // Laid out as `weights_` is.
  std::size_t statistics_size() const override { return (words_.size() + 1) * size() * size(); }

  void count(State /*from*/, State to, double weight, const Block& covariates,
             std::span<double> statistics) const override {
    statistics[(keys_of(covariates)[0] - missing_symbol) * size() * size() + to] += weight;
  }

  void accumulate(const ConstTile& before, const ConstTile& after, const Block& covariates,
                  std::span<double> statistics) const override {
    const std::span<const Symbol> keys = keys_of(covariates);
    const Tile uses = weighted(after, keys);
    spread(folded(before, add_entries), multiply_entries, uses);
    add_to_rows(keys, missing_symbol, uses, as_tile(statistics, words_.size() + 1));
  }

  void update(TransitionCounts counts, Update& update) override {
    update.may_fall = true;
    const ConstTile uses = as_tile(counts.moves, words_.size() + 1);
    std::vector<double> pooled(size() * size());
    add_rows(uses, pooled.data());
    std::vector<double> starts = by_outer_state(counts.start);
    std::vector<double> ends = by_outer_state(counts.end);
    moves_.update(*this, {starts, ends, pooled}, update);
    for (std::size_t word = 0; word < words_.size() && !counts_.frozen; ++word) {
      for (std::size_t now = 0; now < size(); ++now)
        std::copy_n(&uses(word + 1, now * size()), size(), &counts_.values(now, word * size()));
    }
  }

  void save(Setting& block) const override {
    block.set("words", Setting::lines(words_.names()));
    Transition::save(block);
  }

 private:
  using Combine = decltype(&add_entries);

  /// Each row's common word, or `missing_symbol`. Valid until this thread's next call.
  std::span<const Symbol> keys_of(const Block& covariates) const {
    const auto rows = rows_.get(covariates.names(0), [&] {
      std::vector<Symbol> all = {missing_symbol};
      for (const std::string& name : covariates.names(0)->names())
        all.push_back(words_.find(fold_case(name)));
      return all;
    });
    thread_local Scratch<Symbol> memory;
    const std::span keys(memory.room_for(covariates.size()), covariates.size());
    std::ranges::transform(covariates.symbols(0), keys.begin(),
                           [&](Symbol symbol) { return (*rows)[symbol - missing_symbol]; });
    return keys;
  }

  /// A row for each present state, combined over the states before it.
  ConstTile folded(const ConstTile& in, Combine combine) const {
    thread_local Scratch<double> memory;
    const Tile out = memory.flat_tile(size(), in.columns);
    for (std::size_t before = 1; before <= size(); ++before)
      combine(before == 1 ? in.band(0, size()) : out, in.band(before * size(), size()), out);
    return out;
  }

  /// Combines each move with the row of the state that it leaves.
  void spread(const ConstTile& leaving, Combine combine, const Tile& moves) const {
    for (std::size_t now = 0; now < size(); ++now) {
      const Tile own = moves.band(now * size(), size());
      combine(own, {&leaving(now, 0), size(), leaving.columns, 0}, own);
    }
  }

  /// Each move's weight times the value of the pair that it enters.
  Tile weighted(const ConstTile& entered, std::span<const Symbol> keys) const {
    thread_local Scratch<double> memory;
    const Tile out = memory.tile(size() * size(), entered.columns);
    weights_->fill(keys, out);
    multiply_entries(out, entered.band(0, out.rows), out);
    return out;
  }

  MoveTable moves_;
  Vocabulary words_;
  Parameter counts_;
  std::size_t common_;
  double smoothing_;
  /// A row for any other word, then one for each common word: column now * K + next.
  std::shared_ptr<const Lookup> weights_;
  Lazy<Lookup> logs_;
  LazyFor<Vocabulary, std::vector<Symbol>> rows_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Lexical)
