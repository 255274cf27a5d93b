#include "data/spool.hpp"

#include <algorithm>

namespace baum {
namespace {

constexpr std::array groups = {&Dataset::Storage::observations, &Dataset::Storage::covariates,
                               &Dataset::Storage::labels};
constexpr std::size_t stretch_rows = 1 << 16;

/// Keeps what comes next aligned for any type.
void pad(TemporaryFile& file) {
  constexpr std::array<std::byte, sizeof(double)> zeros{};
  file.append(std::span(zeros).first(-file.size() % zeros.size()));
}

}  // namespace

void Spool::Values::append(const Column& column, std::size_t first_row) {
  has_missing_ |= column.has_missing;
  if (!is_symbolic()) {
    const Numbers numbers = column.numbers();
    std::vector<double> stretch;
    for (std::size_t row = 0; row < numbers.size; stretch.clear()) {
      while (row < numbers.size && stretch.size() < stretch_rows) stretch.push_back(numbers[row++]);
      file_.append(std::as_bytes(std::span(stretch)));
    }
    return;
  }
  column.symbols.visit([&](auto symbols) {
    has_any_symbol_ =
        has_any_symbol_ || std::ranges::count(symbols, missing_symbol) < std::ssize(symbols);
    runs_.push_back({first_row, symbols.size(), file_.size(), sizeof(symbols[0])});
    file_.append(std::as_bytes(symbols));
  });
  pad(file_);
}

void Spool::Values::close(const Vocabulary& collected) {
  if (spec_.symbols) return;
  spec_.symbols = std::make_shared<const Vocabulary>(collected.sorted());
  for (const std::string& name : collected.names())
    renumbered_.push_back(spec_.symbols->find(name));
}

template <typename Stored>
void Spool::Values::load_symbols(std::size_t offset, std::size_t rows, Symbols& out) const {
  const auto mapping = file_.map(offset, rows * sizeof(Stored));
  const std::span<const Stored> stored = mapping->as<const Stored>();
  std::vector<Symbol> stretch;
  for (std::size_t first = 0; first < rows; first += stretch_rows) {
    const auto own = stored.subspan(first, std::min(stretch_rows, rows - first));
    stretch.assign(own.begin(), own.end());
    for (Symbol& symbol : std::span(stretch).first(renumbered_.empty() ? 0 : own.size()))
      symbol = symbol == missing_symbol ? symbol : renumbered_[symbol];
    out.append(stretch);
  }
}

Column Spool::Values::load(std::size_t first_row, std::size_t rows) const {
  Column column{.spec = spec_, .has_missing = has_missing_};
  if (!is_symbolic()) {
    const auto mapping = file_.map(first_row * sizeof(double), rows * sizeof(double));
    column.borrowed = {mapping->as<double>().data(), rows};
    column.keeper = mapping;
    column.mapping = mapping.get();
    return column;
  }
  column.symbols.reserve(rows);
  auto run = std::ranges::upper_bound(runs_, first_row, {}, &Run::first_row) - 1;
  for (std::size_t row = first_row; row < first_row + rows; ++run) {
    const std::size_t count = std::min(run->first_row + run->rows, first_row + rows) - row;
    const auto load_run = run->width == 1   ? &Values::load_symbols<std::int8_t>
                          : run->width == 2 ? &Values::load_symbols<std::int16_t>
                                            : &Values::load_symbols<Symbol>;
    (this->*load_run)(run->offset + (row - run->first_row) * run->width, count, column.symbols);
    row += count;
  }
  return column;
}

void Spool::append(const Arrivals& arrivals) {
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const std::vector<Column>& columns = arrivals.storage.*groups[group];
    if (steps_ == 0) row_bytes_ += bytes_held(columns, 1);
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (steps_ == 0) groups_[group].emplace_back(columns[index].spec);
      groups_[group][index].append(columns[index], steps_);
    }
  }
  for (std::size_t index = 0; index < arrivals.pieces.size(); ++index) {
    const Arrivals::Piece& piece = arrivals.pieces[index];
    if (piece.first_step == 0) begin_sequence(piece, arrivals.storage.sources[index]);
    if (piece.sequence != latest_) throw Interleaved();
    records_.back().length += piece.length;
    steps_ += piece.length;
  }
}

void Spool::begin_sequence(const Arrivals::Piece& piece, const Dataset::Source& source) {
  if ((steps_ - first_row_) * row_bytes_ + bytes_held({}, 0, records_.size()) >= portion_bytes_)
    close_portion();
  if (origins_.empty() || origins_.back() != source.position.origin)
    origins_.push_back(source.position.origin);
  if (piece.may_return)
    name_hashes_.push_back(std::hash<std::string>()(source.name) + origins_.size());
  records_.push_back({0, origins_.size() - 1, source.position.line, source.name.size()});
  names_ += source.name;
  latest_ = piece.sequence;
}

void Spool::close_portion() {
  const std::size_t offset = list_.size();
  list_.append(std::as_bytes(std::span(records_)));
  list_.append(std::as_bytes(std::span(names_)));
  pad(list_);
  portions_.push_back({first_row_, records_.size(), offset, list_.size() - offset});
  first_row_ = steps_;
  records_.clear();
  names_.clear();
}

void Spool::close(const Collector& collector) {
  close_portion();
  std::ranges::sort(name_hashes_);
  if (std::ranges::adjacent_find(name_hashes_) != name_hashes_.end()) throw Interleaved();
  name_hashes_ = {};

  const std::vector<const Vocabulary*> collected = collector.collected();
  auto next = collected.begin();
  for (std::deque<Values>& group : groups_) {
    for (Values& values : group) {
      if (values.is_symbolic()) values.close(**next++);
    }
  }
  std::deque<Values>& labels = groups_.back();
  if (!labels.empty() && !labels[0].has_any_symbol()) labels.clear();
}

Dataset Spool::load(std::size_t portion) const {
  const Portion& own = portions_[portion];
  const auto mapping = list_.map(own.offset, own.bytes);
  const char* name = mapping->as<char>().data() + own.sequences * sizeof(Record);
  Dataset::Storage storage{.knows_missing_reals = true};
  std::vector<std::size_t> lengths;
  std::size_t rows = 0;
  for (const Record& record : mapping->as<const Record>().first(own.sequences)) {
    storage.sources.push_back(
        {{name, record.name_size}, {origins_[record.origin], record.line}, lengths.size()});
    name += record.name_size;
    rows += lengths.emplace_back(record.length);
  }
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const Values& values : groups_[group])
      (storage.*groups[group]).push_back(values.load(own.first_row, rows));
  }
  return {std::move(storage), lengths};
}

}  // namespace baum
