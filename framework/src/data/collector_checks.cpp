// What a column's spec refuses, and where in the data that stands.

#include "baum/data/collector.hpp"

namespace baum {

std::pair<std::size_t, std::size_t> Collector::sequence_and_step(std::size_t row) const {
  const auto after = std::ranges::upper_bound(runs_, row, {}, &Run::first);
  const Run& run = *(after - 1);
  std::size_t step = steps_drained(run.sequence) + row - run.first;
  const bool are_interleaved = runs_.size() > lengths_.size() || !drained_.empty();
  for (auto earlier = runs_.begin(); are_interleaved && earlier + 1 != after; ++earlier) {
    if (earlier->sequence == run.sequence) step += (earlier + 1)->first - earlier->first;
  }
  return {run.sequence, step};
}

std::string Collector::describe_step(std::size_t row) const {
  const auto [sequence, step] = sequence_and_step(row);
  const std::string& name = source_of(sequence).name;
  return cat("(sequence ", name.empty() ? std::to_string(forgotten_ + sequence) : quote(name),
             ", step ", step, ')');
}

void Collector::refuse_number(std::size_t column, std::size_t row, double value) const {
  const ColumnSpec& spec = columns_[column].spec;
  std::string cause = "is not a count: a whole number of at least 0";
  if (value < spec.least) cause = cat("is below ", spec.least, ", the least that the model allows");
  if (value < spec.least && spec.least == ColumnSpec::above_zero)
    cause = "is not above 0, as the model needs";
  if (value > spec.most) cause = cat("is above ", spec.most, ", the most that the model allows");
  if (std::isinf(value)) cause = "is not a finite number";
  refuse(cat(exact(value), " in column ", quote(spec.name), ' ', describe_step(row), ' ', cause,
             spec.advice.empty() ? "" : "; ", spec.advice));
}

void Collector::note_gap(std::size_t column, std::size_t row) {
  const ColumnSpec& spec = columns_[column].spec;
  columns_[column].has_missing = true;
  if (spec.gaps == Gaps::anywhere) return;
  if (spec.gaps == Gaps::at_first_step && sequence_and_step(row).second == 0) return;
  refuse(cat("column ", quote(spec.name), " has no value ", describe_step(row),
             ", and the model cannot do without this covariate; fill it in"));
}

void Collector::check_rows() {
  for (; has_rules_ && checked_ < steps_; ++checked_) {
    for (std::size_t first = 0; first < columns_.size(); ++first) {
      const RowRule* const rule = columns_[first].spec.rule.get();
      if (rule == nullptr) continue;
      row_.clear();
      for (const Column& column : std::span(columns_).subspan(first, rule->width))
        row_.push_back(column.numbers()[checked_]);
      if (const std::string objection = rule->objection(row_); !objection.empty())
        refuse(cat("this row ", describe_step(checked_), ' ', objection));
    }
  }
}

}  // namespace baum
