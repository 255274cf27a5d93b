#include "baum/data/collector.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace baum {
namespace {

constexpr double missing_real = std::numeric_limits<double>::quiet_NaN();

Symbol look_up(const Vocabulary& vocabulary, std::string_view text) {
  const Symbol symbol = vocabulary.find(text);
  return symbol != missing_symbol ? symbol : vocabulary.find(without_zero_fraction(text));
}

/// Gives a column whose symbols were collected as they came its final, sorted vocabulary.
void close_vocabulary(Column& column, Vocabulary collected) {
  if (!column.is_symbolic() || column.spec.symbols) return;
  if (column.spec.is_open) {
    column.spec.symbols = std::make_shared<const Vocabulary>(std::move(collected));
    return;
  }
  column.spec.symbols = std::make_shared<const Vocabulary>(collected.sorted());
  std::vector<Symbol> renumbered;
  for (const std::string& name : collected.names()) {
    renumbered.push_back(column.spec.symbols->find(name));
  }
  if (std::ranges::is_sorted(renumbered)) return;
  constexpr std::size_t stretch = 4096;
  for (std::size_t first = 0; first < column.size(); first += stretch) {
    std::vector<Symbol> run =
        column.symbols.unpacked(first, std::min(stretch, column.size() - first));
    for (Symbol& symbol : run) symbol = symbol == missing_symbol ? symbol : renumbered[symbol];
    column.symbols.write(first, run);
  }
}

/// The column's values at `rows`, in memory of their own.
template <typename Row>
void gather(Column& column, std::size_t count, const Row& row) {
  Column gathered{.spec = column.spec, .has_missing = column.has_missing};
  for (std::size_t index = 0; index < count; ++index) {
    column.is_symbolic() ? gathered.symbols.push_back(column.symbols[row(index)])
                         : gathered.reals.push_back(column.numbers()[row(index)]);
  }
  column = std::move(gathered);
}

}  // namespace

bool spells_missing(std::string_view text) {
  if (text.size() > 4) return false;
  const std::string word = fold_case(text);
  return word.empty() || word == "na" || word == "nan" || word == "n/a" || word == "#n/a";
}

std::string_view without_zero_fraction(std::string_view text) {
  if (!text.ends_with('0')) return text;
  const std::size_t point = text.find_last_not_of('0');
  if (point == std::string_view::npos || (text[point] != '.' && text[point] != ',')) return text;
  if (text[point] == ',' && text.size() - point > 3) return text;  // 1,000 is a thousand
  const std::string_view whole = text.substr(0, point);
  const std::string_view digits = whole.substr(whole.starts_with('-') ? 1 : 0);
  const bool is_whole = !digits.empty() && digits.find_first_not_of("0123456789") == digits.npos;
  return is_whole ? whole : text;
}

Names Collector::covariates() const {
  Names names;
  const auto add = [&](const ColumnSpec& spec) {
    if (!std::ranges::contains(names, spec.name)) names.push_back(spec.name);
  };
  for (const ColumnSpec& spec : request_.observations({})) {
    if (spec.is_covariate()) add(spec);
  }
  std::ranges::for_each(covariates_read(), add);
  return names;
}

std::vector<ColumnSpec> Collector::declare(const Position& file, const Names& offered) {
  check_rows();
  if (when_full_) weigh();
  position_ = file;
  named_in_file_.clear();
  std::vector<ColumnSpec> specs =
      lags_.set_aside(blaming(file, [&] { return request_.observations(offered); }));
  has_rules_ = std::ranges::any_of(specs, [](const ColumnSpec& spec) { return bool(spec.rule); });
  if (lags_a_covariate() && (specs.empty() || specs[0].kind != ColumnKind::symbol))
    refuse("the transition depends on the last symbol, and the emission reads numbers");
  std::ranges::copy(covariates_read(), std::back_inserter(specs));
  const std::size_t before = columns_.size() - (wants_labels() ? 1 : 0);
  if (steps_ == 0 && drained_.empty()) {
    columns_.clear();
    for (const ColumnSpec& spec : specs) columns_.push_back({spec});
    if (request_.labels) columns_.push_back({*request_.labels});
    collected_.resize(columns_.size());
  } else if (specs.size() != before) {
    refuse(cat("this file has ", count_of(specs.size(), "column"),
               " of data, and the one before it ", before));
  }
  for (Column& column : columns_) {  // borrowed memory cannot grow
    if (column.keeper) gather(column, column.size(), std::identity());
  }
  scanned_ = {};
  return specs;
}

bool Collector::accepts(std::size_t width) const {
  try {
    request_.observations(numbered(width));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::optional<ColumnSpec> Collector::declare_single(const Position& file) {
  const std::vector<ColumnSpec> specs = declare(file, {"value"});
  if (specs.size() > 1) {
    refuse(cat("the model needs ", specs.size(),
               " columns, and this format holds one value per step; use a table"));
  }
  return specs.empty() ? std::nullopt : std::optional(specs[0]);
}

void Collector::begin_run(std::size_t sequence) {
  if (!runs_.empty()) lengths_[runs_.back().sequence] += steps_ - runs_.back().first;
  runs_.push_back({sequence, steps_});
}

void Collector::begin_sequence(std::string_view name) {
  sources_.push_back({std::string(name), position_, lengths_.size()});
  lengths_.push_back(0);
  begin_run(lengths_.size() - 1);
}

const Dataset::Source& Collector::source_of(std::size_t sequence) const {
  if (sources_.size() == lengths_.size()) return sources_[sequence];
  return *(std::ranges::upper_bound(sources_, sequence, {}, &Dataset::Source::first_id) - 1);
}

void Collector::continue_sequence(std::string_view name) {
  if (!named_in_file_.empty() && source_of(runs_.back().sequence).name == name) return;
  const auto [entry, is_new] = named_in_file_.emplace(name, lengths_.size());
  if (is_new) {
    begin_sequence(name);
  } else {
    begin_run(entry->second);
  }
}

Symbol Collector::encode(std::size_t column, std::string_view text) {
  const ColumnSpec& spec = columns_[column].spec;
  if (!spec.symbols) return collected_[column].add(text);
  const Symbol symbol = look_up(*spec.symbols, text);
  if (symbol != missing_symbol || spec.unknown_is_missing) return symbol;

  const std::string what = cat(quote(text), ' ', describe_step(columns_[column].size()));
  const std::string known = list_of(spec.symbols->names());
  if (is_label_column(column)) {
    refuse(cat("the label ", what, " is not one of the states (", known,
               "); list it in model.states"));
  }
  refuse(cat("the symbol ", what, " is not one of the model's (", known,
             "); give the emission `unknown: missing` to treat such symbols as missing values"));
}

void Collector::put_text(std::size_t column, std::string_view text) {
  if (columns_[column].is_symbolic()) return put_symbol(column, encode(column, text));
  if (const std::optional<double> value = parse_number(text)) return put_number(column, *value);
  if (columns_[column].spec.admits(log_zero) && fold_case(text) == "-inf")
    return put_number(column, log_zero);
  if (!spells_missing(text)) {
    refuse(cat(quote(text), " in column ", quote(columns_[column].spec.name),
               " is not a finite number"));
  }
  put_missing(column);
}

void Collector::put_number(std::size_t column, double value) {
  if (std::isnan(value)) return put_missing(column);
  const ColumnSpec& spec = columns_[column].spec;
  if (spec.kind == ColumnKind::symbol) {
    return put_text(column, value == std::floor(value) ? decimals(value + 0.0, 0) : exact(value));
  }
  if (!spec.admits(value)) refuse_number(column, columns_[column].size(), value);
  columns_[column].reals.push_back(value);
}

void Collector::put_missing(std::size_t column) {
  note_gap(column, columns_[column].size());
  if (columns_[column].is_symbolic()) return put_symbol(column, missing_symbol);
  columns_[column].reals.push_back(missing_real);
}

void Collector::put_steps(std::span<const Symbol> symbols) {
  if (!columns_.empty() && !is_label_column(0)) columns_[0].symbols.append(symbols);
  steps_ += symbols.size();
  if (steps_ >= next_weighing_) weigh();
}

void Collector::put_label(std::string_view text) {
  if (!wants_labels()) return;
  columns_.back().symbols.pad_to(steps_);  // the steps that had none
  put_text(label_column(), text);
}

void Collector::bring_sequences_together() {
  std::vector<std::size_t> next_row(lengths_.size());
  std::exclusive_scan(lengths_.begin(), lengths_.end(), next_row.begin(), std::size_t{0});
  std::vector<std::size_t> rows(steps_);
  for (std::size_t run = 0; run + 1 < runs_.size(); ++run) {
    for (std::size_t row = runs_[run].first; row < runs_[run + 1].first; ++row) {
      rows[next_row[runs_[run].sequence]++] = row;
    }
  }
  for (Column& column : columns_)
    gather(column, steps_, [&](std::size_t row) { return rows[row]; });
}

Dataset::Storage Collector::take_columns(bool is_labelled) {
  const auto labels = std::make_move_iterator(columns_.end() - (is_labelled ? 1 : 0));
  const auto covariates = labels - std::ssize(covariates_read());
  return {.observations = {std::make_move_iterator(columns_.begin()), covariates},
          .covariates = {covariates, labels},
          .labels = {labels, std::make_move_iterator(columns_.end())},
          .knows_missing_reals = true};
}

void Collector::add_lags(Dataset::Storage& storage, std::span<const Lags::Piece> pieces,
                         bool remembers) {
  if (!lags_.empty()) lags_.insert(storage.observations, pieces, remembers);
  if (!lags_a_covariate()) return;
  storage.covariates.push_back(lags_.previous_symbols(request_.covariates.back(),
                                                      storage.observations[0], pieces, remembers));
}

Dataset Collector::finish() && {
  if (steps_ == 0) throw InputError(position_.at(0), "there is no data");
  check_rows();
  begin_run(0);  // closes the last real run
  if (const auto empty = std::ranges::find(lengths_, 0); empty != lengths_.end()) {
    const Dataset::Source& source = source_of(static_cast<std::size_t>(empty - lengths_.begin()));
    throw InputError(source.position, cat("sequence ", quote(source.name), " is empty"));
  }

  const bool is_labelled =
      wants_labels() && std::ranges::any_of(columns_.back().symbols,
                                            [](Symbol label) { return label != missing_symbol; });
  if (is_labelled) columns_.back().symbols.pad_to(steps_);
  if (wants_labels() && !is_labelled) columns_.pop_back();
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    close_vocabulary(columns_[column], std::move(collected_[column]));
  }
  if (runs_.size() > lengths_.size() + 1) bring_sequences_together();

  Dataset::Storage storage = take_columns(is_labelled);
  if (!lags_.empty() || lags_a_covariate()) {
    std::vector<Lags::Piece> pieces;
    for (const std::size_t length : lengths_) pieces.push_back({pieces.size(), length});
    add_lags(storage, pieces, false);
  }
  storage.sources = std::move(sources_);
  return {std::move(storage), lengths_};
}

Dataset collect(Request request, const Feed& feed) {
  Collector collector(std::move(request));
  feed(collector);
  return std::move(collector).finish();
}

}  // namespace baum
