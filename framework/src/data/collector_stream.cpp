// Handing steps on as they come, in constant memory.

#include <utility>

#include "baum/data/collector.hpp"

namespace baum {

Dataset Arrivals::to_dataset() const {
  std::vector<std::size_t> lengths;
  for (const Piece& piece : pieces) lengths.push_back(piece.length);
  return {storage, lengths};
}

std::size_t bytes_held(std::span<const Column> columns, std::size_t steps, std::size_t sequences) {
  constexpr std::size_t per_sequence = 160;
  std::size_t bytes = sequences * per_sequence;
  for (const Column& column : columns) bytes += steps * (column.is_symbolic() ? 2 : sizeof(double));
  return bytes;
}

void Collector::drop_unfinished_step() {
  for (Column& column : columns_) {
    if (column.size() > steps_)
      column.is_symbolic() ? column.symbols.pad_to(steps_) : column.reals.resize(steps_);
  }
}

void Collector::when_holding(std::size_t bytes, std::function<void()> action) {
  most_bytes_ = bytes;
  when_full_ = std::move(action);
  next_weighing_ = 0;
}

void Collector::weigh() {
  constexpr std::size_t steps_between = 256;
  if (bytes_held(columns_, steps_, runs_.size()) >= most_bytes_) when_full_();
  next_weighing_ = steps_ + steps_between;
}

std::vector<const Vocabulary*> Collector::collected() const {
  std::vector<const Vocabulary*> all;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column].is_symbolic()) all.push_back(&collected_[column]);
  }
  if (lags_a_covariate()) all.insert(all.end() - (wants_labels() ? 1 : 0), collected_.data());
  return all;
}

std::size_t Collector::steps_drained(std::size_t sequence) const {
  return sequence < drained_.size() ? drained_[sequence] : 0;
}

void Collector::finish_draining() const {
  if (drained_.empty()) throw InputError(position_.at(0), "there is no data");
  if (steps_drained(runs_.back().sequence) == 0)
    throw InputError(sources_.back().position,
                     cat("sequence ", quote(sources_.back().name), " is empty"));
}

std::optional<Arrivals> Collector::drain(bool forgets_names) {
  if (steps_ > 0 && wants_labels() && columns_.back().size() < steps_)
    columns_.back().symbols.pad_to(steps_);
  const auto is_even = [&](const Column& column) { return column.size() == steps_; };
  if (steps_ == 0 || !std::ranges::all_of(columns_, is_even)) return {};
  check_rows();
  std::vector<Column> blank;
  for (const Column& column : columns_) blank.push_back({column.spec});
  Dataset::Storage storage = take_columns(wants_labels());
  columns_ = std::move(blank);
  scanned_ = {};

  const bool may_return = !named_in_file_.empty();
  std::vector<Arrivals::Piece> pieces;
  std::vector<Lags::Piece> stretches;
  drained_.resize(lengths_.size());
  for (auto run = runs_.begin(); run != runs_.end(); ++run) {
    const std::size_t length = (run + 1 == runs_.end() ? steps_ : run[1].first) - run->first;
    const Dataset::Source& source = source_of(run->sequence);
    if (length == 0 && drained_[run->sequence] == 0 && run + 1 != runs_.end())
      throw InputError(source.position, cat("sequence ", quote(source.name), " is empty"));
    if (length == 0) continue;
    const std::size_t number = forgotten_ + run->sequence;
    storage.sources.push_back({source.name.empty() ? std::to_string(number) : source.name,
                               source.position, pieces.size()});
    pieces.push_back({number, drained_[run->sequence], length, may_return});
    stretches.push_back({number, length});
    drained_[run->sequence] += length;
  }

  add_lags(storage, stretches, true);
  runs_ = {{runs_.back().sequence, 0}};
  steps_ = checked_ = 0;
  if (may_return && forgets_names) named_in_file_ = {{sources_.back().name, 0}};
  if (!may_return || forgets_names) {
    forgotten_ += std::exchange(runs_[0].sequence, 0);
    lags_.forget_before(forgotten_);
    sources_ = {{sources_.back().name, sources_.back().position}};
    drained_ = {drained_.back()};
    lengths_ = {0};
  }
  return Arrivals{std::move(storage), std::move(pieces)};
}

}  // namespace baum
