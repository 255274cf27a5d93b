// Handing steps on as they come, in constant memory.

#include <utility>

#include "baum/data/collector.hpp"

namespace baum {

std::size_t Collector::steps_drained(std::size_t sequence) const {
  return sequence < drained_.size() ? drained_[sequence] : 0;
}

void Collector::finish_draining() const {
  if (drained_.empty()) throw InputError(position_.at(0), "there is no data");
  if (steps_drained(runs_.back().sequence) == 0)
    throw InputError(sources_.back().position,
                     cat("sequence ", quote(sources_.back().name), " is empty"));
}

std::optional<Arrivals> Collector::drain() {
  const auto is_even = [&](const Column& column) { return column.size() == steps_; };
  if (steps_ == 0 || !std::ranges::all_of(columns_, is_even)) return {};
  check_rows();
  std::vector<Column> blank;
  for (const Column& column : columns_) blank.push_back({column.spec});
  Dataset::Storage storage = take_columns(false);
  columns_ = std::move(blank);
  scanned_ = {};

  const bool may_return = !named_in_file_.empty();
  std::vector<Arrivals::Piece> pieces;
  std::vector<std::size_t> lengths;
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
    pieces.push_back({number, drained_[run->sequence], may_return});
    lengths.push_back(length);
    stretches.push_back({number, length});
    drained_[run->sequence] += length;
  }

  if (!lags_.empty()) lags_.insert(storage.observations, stretches, true);
  runs_ = {{runs_.back().sequence, 0}};
  steps_ = checked_ = 0;
  if (!may_return) {
    forgotten_ += std::exchange(runs_[0].sequence, 0);
    lags_.forget_before(forgotten_);
    sources_ = {{sources_.back().name, sources_.back().position}};
    drained_ = {drained_.back()};
    lengths_ = {0};
  }
  return Arrivals{{std::move(storage), lengths}, std::move(pieces)};
}

}  // namespace baum
