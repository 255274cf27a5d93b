// Any string is a word. The parameters are counts, from which the densities are derived when they
// are first wanted.

#include <bit>

#include "baum/base/kernels.hpp"
#include "baum/base/lazy.hpp"
#include "baum/runtime/plugin.hpp"
#include "given_words.hpp"
#include "spans.hpp"

namespace baum::word {
namespace {

constexpr std::size_t buckets_per_word = 4;
constexpr std::size_t most_buckets = 1 << 16;

void widen(Parameter& table, std::size_t rows, std::size_t columns) {
  Matrix wider(rows, columns);
  for (std::size_t row = 0; row < table.values.rows(); ++row)
    std::ranges::copy(table.values.row(row), wider.row(row).begin());
  table.values = std::move(wider);
}

/// What `table` has for each symbol of the block. Valid until this thread's next call.
std::span<const Symbol> translated(const Block& observations, const std::vector<Symbol>& table) {
  thread_local Scratch<Symbol> memory;
  const std::span keys(memory.room_for(observations.size()), observations.size());
  std::ranges::transform(observations.symbols(0), keys.begin(), [&](Symbol symbol) {
    return symbol == missing_symbol ? symbol : table[symbol];
  });
  return keys;
}

class Word final : public Copyable<Word, Emission>, public PairDensities, public SpanDensities {
 public:
  static Declaration declaration() {
    return {
        .name = "word",
        .summary = "Words of any language, with unseen ones judged by their form.",
        .options =
            {{"smoothing", Type::number, "How many counts of the guess from its form a word gets.",
              Setting::number(0.6), 1e-6, 1e6},
             {"common", Type::integer,
              "With `lexical` or `second_order`, so many of the commonest words depend on the "
              "state "
              "before. The rest do by their shape.",
              Setting::integer(2000), 0, 1e6},
             {"pair_smoothing", Type::number,
              "How many counts of its present state's words a pair gets for each that it has seen.",
              Setting::number(5), 1e-6, 1e15},
             {"novelty", Type::number,
              "For `lattice`: how many counts of unseen words a state gets for each that it has "
              "seen once.",
              Setting::number(2.5), 1e-6, 1e6},
             {"words", Type::block, "The known words, the commonest first. Unset: from the data."},
             {"counts", Type::table, "A row per state, a column per word."},
             {"pair_counts", Type::table,
              "A row per state: for each shape and then each common word, the states before."},
             {"guesses", Type::table, "A row per state: the weights of the hashed features."}},
        .example =
            "{type: word, words: [the, dog, barks], counts: [[9, 1, 0], [0, 4, 2]], guesses: [[0, "
            "0], [0, 0]]}"};
  }

  Word(const Options& options, const Context& context)
      : Copyable(context),
        words_(std::make_shared<const Vocabulary>(options["words"].as_lines())),
        counts_("counts", Domain::count, Shape::by_state, options["counts"], states(),
                words_->size()),
        pair_counts_("pair_counts", Domain::count, Shape::by_state, options["pair_counts"],
                     states()),
        guesses_("guesses", Domain::real, Shape::by_state, options["guesses"], states()),
        most_common_(options["common"].as_integer()),
        smoothing_(options["smoothing"].as_number()),
        pair_smoothing_(options["pair_smoothing"].as_number()),
        novelty_(options["novelty"].as_number()) {
    if (guesses_.given && !std::has_single_bit(guesses_.values.columns()))
      options["guesses"].refuse("the rows of guesses must be a power of two long");
    const std::size_t width = pair_counts_.values.columns();
    if (pair_counts_.given &&
        (width % (size() + 1) != 0 || groups() - short_shapes > words_->size()))
      options["pair_counts"].refuse("the rows of pair_counts do not fit the states and the words");
  }

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    std::vector<ColumnSpec> specs = offered_columns(offered, ColumnKind::symbol, 1);
    specs[0].is_open = true;
    return specs;
  }

  void expect_pairs() override { has_pairs_ = true; }
  bool treats_states_alike() const override { return !has_pairs_; }

  std::vector<Parameter*> parameters() override {
    if (has_pairs_) return {&counts_, &guesses_, &pair_counts_};
    return {&counts_, &guesses_};
  }
  std::size_t free_parameters() const override {
    return counts_.free_count() + (has_pairs_ ? pair_counts_.free_count() : 0);
  }

  void adapt(std::span<const ColumnSummary> columns) override {
    Vocabulary words = *words_;
    for (const Symbol symbol : columns[0].commonest(0))
      words.add((*columns[0].spec.symbols)[symbol]);
    words_ = std::make_shared<const Vocabulary>(std::move(words));
    places_.reset();
    // Words that were seen once stay with their shapes, to stand for unseen ones.
    const auto repeated = static_cast<std::size_t>(std::ranges::count_if(
        columns[0].frequencies, [](std::size_t frequency) { return frequency > 1; }));
    const std::size_t pairs =
        has_pairs_ ? (short_shapes + std::min(repeated, most_common_)) * (size() + 1) : 0;
    require_memory(64.0 * static_cast<double>(size()) * static_cast<double>(words_->size() + pairs),
                   cat("a table of ", size(), " states by ", words_->size(), " words"));
    widen(counts_, size(), words_->size());
    if (has_pairs_) pair_counts_.default_to(std::vector<double>(pairs), states());
    guesses_.default_to(std::vector<double>(std::min(
                            std::bit_ceil(buckets_per_word * words_->size()), most_buckets)),
                        states());
  }

  void refresh() override { derived_ = {}; }

  void log_densities(const Block& observations, Tile out) const override {
    tables_for(observations)->logs.fill(observations.symbols(0), out);
  }

  void pair_log_densities(const Block& observations, Tile out) const override {
    const auto tables = tables_for(observations);
    thread_local Scratch<double> memory;
    const Tile own = memory.tile(size(), out.columns);
    tables->logs.fill(observations.symbols(0), own);
    derived_.pair_factors
        .get([this] { return given().pair_factors(pair_counts_.values.tile(), pair_smoothing_); })
        .fill(translated(observations, tables->groups), out);
    for (std::size_t first = 0; first < out.rows; first += size())
      add_entries(out.band(first, size()), own, out.band(first, size()));
  }

  std::unique_ptr<Scanner> scanner(const std::shared_ptr<const Names>& listed,
                                   std::size_t longest) const override {
    const auto derive = [&] { return Spans(census(), spelling(), *listed, novelty_); };
    return make_scanner(spelling(), derived_.spans.get(listed, derive), longest);
  }

  // A row for a missing value and one for each word, and then the same for the groups.
  std::size_t statistics_size() const override {
    return (words_->size() + 1 + (has_pairs_ ? (groups() + 1) * (size() + 1) : 0)) * size();
  }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    add_to_rows(translated(observations, places_for(observations)->words), missing_symbol, weights,
                by_word(statistics));
  }

  void accumulate_pairs(const Block& observations, ConstTile weights,
                        std::span<double> statistics) const override {
    add_to_rows(translated(observations, places_for(observations)->groups), missing_symbol, weights,
                by_group(statistics));
    thread_local Scratch<double> memory;
    const Tile folded = memory.tile(size(), weights.columns);
    folded.fill(0);
    for (std::size_t first = 0; first < weights.rows; first += size())
      add_entries(folded, weights.band(first, size()), folded);
    accumulate(observations, folded, statistics);
  }

  void update(std::span<double> statistics, Update& update) override {
    update.may_fall = true;
    if (!counts_.frozen)
      transpose(by_word(statistics).band(1, words_->size()), counts_.values.tile());
    if (has_pairs_ && !pair_counts_.frozen) {
      const std::span<double> cells(&by_group(statistics)(1, 0), pair_counts_.values.flat().size());
      transpose(as_tile(cells, pair_counts_.values.columns()), pair_counts_.values.tile());
    }
    if (guesses_.frozen) return;
    const Census counted(*words_, counts_.values.tile());
    guesses_.values = transposed(Guesser(counted).learn(guesses_.values.columns()).tile());
  }

  void sample(std::span<const State> /*states*/, Random& /*random*/, Tile /*out*/) const override {
    throw InputError("the emission word cannot sample; categorical can, from a fixed vocabulary");
  }

  void save(Setting& block) const override {
    block.set("words", Setting::lines(words_->names()));
    block.erase("pair_counts");
    Emission::save(block);
  }

 private:
  /// For each symbol of some data.
  struct Places {
    std::vector<Symbol> words;
    std::vector<Symbol> groups;
  };
  struct Tables {
    Lookup logs;
    std::vector<Symbol> groups;
  };

  std::size_t size() const { return states().size(); }
  std::size_t groups() const { return pair_counts_.values.columns() / (size() + 1); }
  std::size_t common() const { return has_pairs_ ? groups() - short_shapes : 0; }
  Tile by_word(std::span<double> statistics) const {
    return as_tile(statistics.first((words_->size() + 1) * size()), words_->size() + 1);
  }
  Tile by_group(std::span<double> statistics) const {
    return as_tile(statistics.subspan((words_->size() + 1) * size()), groups() + 1);
  }

  const Census& census() const {
    return *derived_.census.get(
        [this] { return std::make_unique<const Census>(*words_, counts_.values.tile()); });
  }
  const Spelling& spelling() const {
    return *derived_.spelling.get([this] { return std::make_unique<const Spelling>(census()); });
  }
  const GivenWords& given() const {
    return *derived_.given.get([this] {
      return std::make_unique<const GivenWords>(census(), guesses_.values.tile(), smoothing_,
                                                words_->size(), common());
    });
  }

  std::shared_ptr<const Places> places_for(const Block& observations) const {
    return places_.get(observations.names(0), [&] {
      Places places;
      for (const std::string& name : observations.names(0)->names()) {
        places.words.push_back(words_->find(name));
        places.groups.push_back(group_of(places.words.back(), letters_of(name), common()));
      }
      return places;
    });
  }

  std::shared_ptr<const Tables> tables_for(const Block& observations) const {
    return derived_.tables.get(observations.names(0), [&] {
      const Names& names = observations.names(0)->names();
      Matrix logs(names.size() + 1, size());
      std::vector<Symbol> own_groups;
      Guesser guesser(census());
      for (const std::string& name : names) {
        const Symbol word = words_->find(name);
        const std::span<double> row = logs.row(own_groups.size() + 1);
        if (given().knows(word)) {
          std::ranges::copy(given().log_densities(word), row.begin());
          own_groups.push_back(given().group(word));
        } else {
          const std::u32string letters = letters_of(name);
          given().guess_log_densities(letters, spelling(), guesser, row);
          own_groups.push_back(group_of(missing_symbol, letters, 0));
        }
      }
      return Tables{Lookup(std::move(logs), missing_symbol), std::move(own_groups)};
    });
  }

  std::shared_ptr<const Vocabulary> words_;
  Parameter counts_;
  Parameter pair_counts_;
  Parameter guesses_;
  std::size_t most_common_;
  double smoothing_;
  double pair_smoothing_;
  double novelty_;
  bool has_pairs_ = false;
  LazyFor<Vocabulary, Places> places_;
  struct Derived {
    Lazy<std::unique_ptr<const Census>> census;
    Lazy<std::unique_ptr<const Spelling>> spelling;
    Lazy<std::unique_ptr<const GivenWords>> given;
    Lazy<Lookup> pair_factors;
    LazyFor<Vocabulary, Tables> tables;
    LazyFor<Names, Spans> spans;
  };
  Derived derived_;
};

}  // namespace
}  // namespace baum::word

BAUM_PLUGIN(baum::word::Word)
