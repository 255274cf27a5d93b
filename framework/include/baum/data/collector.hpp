#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "baum/base/kernels.hpp"
#include "baum/data/array.hpp"
#include "baum/data/dataset.hpp"
#include "baum/data/lags.hpp"

namespace baum {

/// Calls `task(0)` to `task(count - 1)`, perhaps in parallel.
using ForEach =
    std::function<void(std::size_t count, const std::function<void(std::size_t)>& task)>;

/// The columns that a model needs from the data.
struct Request {
  /// The emission's columns, given the names of those that the data offers as observations.
  std::function<std::vector<ColumnSpec>(const Names& offered)> observations;
  std::vector<ColumnSpec> covariates;
  std::optional<ColumnSpec> labels;  ///< Unset if labels are not wanted.
  bool needs_labels = true;          ///< If not, a file may lack the column of labels.
  /// Where any label is allowed, those that are expected. They never stand for a missing value.
  std::shared_ptr<const Vocabulary> usual_labels;
  bool is_raw_text = false;      ///< Whether words have yet to be found, so that spaces matter.
  bool keeps_originals = false;  ///< Whether each sequence's source gets its text as written.
  ForEach for_each = [](std::size_t count, const auto& task) {
    for (std::size_t index = 0; index < count; ++index) task(index);
  };
};

/// Steps that a Collector has given up before the end of the data.
struct Arrivals {
  /// Consecutive rows of one sequence.
  struct Piece {
    std::size_t sequence;  ///< Counted over all the data.
    std::size_t first_step;
    std::size_t length;
    bool may_return;  ///< Whether it may go on after another sequence has begun.
  };

  /// With a sequence for each piece. Only if the request fixed all its symbols.
  Dataset to_dataset() const;

  Dataset::Storage storage;  ///< With a source for each piece.
  std::vector<Piece> pieces;
};

/// Builds a Dataset from the cells that readers hand over, and is the one place that checks them.
///
/// For each file a reader calls `declare`. Then it starts a sequence, and for each step puts one
/// value in every declared column and calls `end_step`. Errors name the line last given to
/// `at_line`.
class Collector {
 public:
  explicit Collector(Request request) : request_(std::move(request)) {}

  /// The columns that the model asks for by name and does not produce. They are no observations.
  Names covariates() const;
  bool wants_labels() const { return request_.labels.has_value(); }
  bool needs_labels() const { return wants_labels() && request_.needs_labels; }
  /// If so, a reader of plain text keeps the spaces, and may give a whole line as one step.
  bool wants_raw_text() const { return request_.is_raw_text; }
  /// The labels allowed or expected; null if there is no telling.
  const Vocabulary* states() const {
    return (request_.labels && request_.labels->symbols ? request_.labels->symbols
                                                        : request_.usual_labels)
        .get();
  }

  /// Says which observations a file offers (none, if it cannot tell) and returns the columns to
  /// fill, to be found by name. They are numbered from 0, in this order.
  std::vector<ColumnSpec> declare(const Position& file, const Names& offered);
  /// Whether the emission can take so many columns, for data whose shape can be read two ways.
  bool accepts(std::size_t width) const;
  /// For formats that hold one value per step. Returns nothing if the value is not wanted.
  std::optional<ColumnSpec> declare_single(const Position& file);

  void at_line(std::size_t line) { position_.line = line; }
  /// A sequence with no name is known by its index.
  void begin_sequence(std::string_view name = {});
  /// Returns to this file's sequence of that name, or begins it.
  void continue_sequence(std::string_view name);
  /// For a format that is also written: adds a line to the latest sequence's original text.
  void keep_original(std::string_view line) {
    if (request_.keeps_originals) sources_.back().original.append(line) += '\n';
  }
  /// Optional: says that every sequence so far is over, so that a stream need not wait to see it.
  void end_sequences() { ended_ = forgotten_ + lengths_.size(); }

  /// Text in a numeric column must be a number, or else NA, NaN, n/a or empty for a missing value.
  void put_text(std::size_t column, std::string_view text);
  void put_number(std::size_t column, double value);
  void put_missing(std::size_t column);
  /// Optional: the step's state, where the data knows it.
  void put_label(std::string_view text);
  void end_step() {
    ++steps_;
    if (has_rules_) check_rows();
    if (steps_ >= next_weighing_) weigh();
  }

  /// The symbol that `put_text` would store, for readers that translate letters through a table.
  Symbol encode(std::size_t column, std::string_view text);
  void put_symbol(std::size_t column, Symbol symbol) { columns_[column].symbols.push_back(symbol); }
  /// Many steps at once, for a format that used `declare_single`. It ends them too.
  void put_steps(std::span<const Symbol> symbols);

  /// For data that comes a column at a time: adds sequences with `steps` steps in all, after which
  /// each column takes that many values, through `put_array` or one by one.
  void add_sequences(std::span<const std::int64_t> lengths, std::size_t steps);
  /// As symbols, whole numbers that count from 0 are codes: those that never occur are symbols too.
  void put_array(std::size_t column, const Array& array);
  /// If labels are wanted, the column that takes them when they come that way.
  std::size_t label_column() const { return columns_.size() - 1; }

  [[noreturn]] void refuse(const std::string& cause) const { throw InputError(position_, cause); }

  Dataset finish() &&;
  /// Instead of `finish`: gives up the steps that have come since the last call, if any, and
  /// forgets them. With `forgets_names`, a sequence that returns later counts as a new one.
  std::optional<Arrivals> drain(bool forgets_names = false);
  /// After an error in a step, so that `drain` can give up those before it.
  void drop_unfinished_step();
  /// Has `action` called, between steps, whenever about so many bytes are held.
  void when_holding(std::size_t bytes, std::function<void()> action);
  /// For each symbolic column, its symbols in the order in which they came; none if they were
  /// fixed.
  std::vector<const Vocabulary*> collected() const;
  /// How many sequences are known to be over.
  std::size_t sequences_ended() const { return ended_; }
  /// After the last `drain`: refuses what `finish` would have.
  void finish_draining() const;

 private:
  /// Consecutive rows of one sequence. It lasts until the next run's first row.
  struct Run {
    std::size_t sequence;
    std::size_t first;
  };

  void begin_run(std::size_t sequence);
  bool is_label_column(std::size_t column) const {
    return wants_labels() && column == label_column();
  }
  std::pair<std::size_t, std::size_t> sequence_and_step(std::size_t row) const;
  std::string describe_step(std::size_t row) const;
  [[noreturn]] void refuse_number(std::size_t column, std::size_t row, double value) const;
  void note_gap(std::size_t column, std::size_t row);
  void check_rows();
  void weigh();
  template <typename Values>
  void put_reals(std::size_t column, const Values& values);
  template <typename Values>
  void put_codes(std::size_t column, const Values& values);
  Extent extent_around(const Numbers& numbers);
  const Dataset::Source& source_of(std::size_t sequence) const;
  std::size_t steps_drained(std::size_t sequence) const;
  void bring_sequences_together();
  bool lags_a_covariate() const {
    return !request_.covariates.empty() && request_.covariates.back().lag > 0;
  }
  std::span<const ColumnSpec> covariates_read() const {
    return std::span(request_.covariates)
        .first(request_.covariates.size() - (lags_a_covariate() ? 1 : 0));
  }
  Dataset::Storage take_columns(bool is_labelled);
  void add_lags(Dataset::Storage& storage, std::span<const Lags::Piece> pieces, bool remembers);

  Request request_;
  Position position_;
  std::vector<Column> columns_;  ///< Observations, covariates, then any labels.
  Lags lags_;
  bool has_rules_ = false;
  std::size_t checked_ = 0;  ///< Rows that the rules have passed.
  std::vector<double> row_;
  std::vector<Vocabulary> collected_;
  std::vector<Dataset::Source> sources_;
  std::vector<std::size_t> lengths_;  ///< By sequence, without the last run.
  std::vector<Run> runs_;
  std::unordered_map<std::string, std::size_t> named_in_file_;
  std::size_t steps_ = 0;
  std::vector<std::size_t> drained_;  ///< Steps, by sequence.
  std::size_t forgotten_ = 0;         ///< Sequences that `drain` has dropped from all of these.
  std::size_t ended_ = 0;
  std::size_t most_bytes_ = 0;
  std::size_t next_weighing_ = SIZE_MAX;  ///< In steps.
  std::function<void()> when_full_;
  std::span<const double> scanned_;  ///< Borrowed memory whose extent is known.
  Extent scanned_extent_;
};

/// About how much memory so many steps and sequences of some columns take.
std::size_t bytes_held(std::span<const Column> columns, std::size_t steps,
                       std::size_t sequences = 0);

/// Hands some data to a collector. It may be called more than once.
using Feed = std::function<void(Collector&)>;

Dataset collect(Request request, const Feed& feed);

/// Whether `text` is one of the usual ways to write a missing number.
bool spells_missing(std::string_view text);
/// "12" for "12.0", which is how tables store whole numbers once one value is missing.
std::string_view without_zero_fraction(std::string_view text);

}  // namespace baum
