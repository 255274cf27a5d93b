#include "baum/data/excerpts.hpp"

#include <utility>

#include "baum/base/text.hpp"

namespace baum {
namespace {

/// A batch reads from every column of every lane, and processors follow only so many streams.
void store_by_rows(std::vector<Column>& columns, std::size_t steps) {
  constexpr std::size_t few_columns = 3;
  const auto width =
      static_cast<std::size_t>(std::ranges::count(columns, false, &Column::is_symbolic));
  if (width <= few_columns) return;
  const auto table = std::make_shared<Matrix>(steps, width);
  for (std::size_t place = 0; Column& column : columns) {
    if (column.is_symbolic()) continue;
    for (std::size_t row = 0; const double value : std::exchange(column.reals, {}))
      (*table)(row++, place) = value;
    column.borrowed = {table->flat().data() + place++, steps, width};
    column.keeper = table;
  }
}

}  // namespace

Dataset Excerpts::finish() && {
  store_by_rows(storage_.observations, steps_);
  return {std::move(storage_), lengths_};
}

void Excerpts::add(const Dataset& data, std::size_t sequence, std::size_t first,
                   std::size_t length) {
  const Sequence rows{data[sequence].first + first, length};
  append_rows(data.observations(), rows, storage_.observations);
  append_rows(data.covariates(), rows, storage_.covariates);
  append_rows(data.labels(), rows, storage_.labels);
  storage_.sources.push_back(
      {first == 0 ? data.name(sequence) : cat(data.name(sequence), " from step ", first),
       data.position(sequence), storage_.first_id + lengths_.size()});
  steps_ += lengths_.emplace_back(length);
}

void Excerpts::hide(std::size_t first, std::size_t length) {
  const std::size_t first_row = steps_ - lengths_.back() + first;
  for (std::size_t row = first_row; row < first_row + length; ++row) {
    for (std::size_t column = 0; column < storage_.observations.size(); ++column) {
      if (!storage_.observations[column].spec.is_input)
        hide_value(storage_.observations, column, row, steps_);
    }
    for (Column& labels : storage_.labels) labels.symbols.set(row, missing_symbol);
    for (Column& covariate : storage_.covariates) {
      if (covariate.spec.lag > 0 && row + 1 < steps_)
        covariate.symbols.set(row + 1, missing_symbol);
    }
  }
}

void Excerpts::forget_before(std::size_t step) {
  const std::size_t first = steps_ - lengths_.back() + step;
  for (Column& column : storage_.observations) {
    for (std::size_t row = first; row < std::min(first + column.spec.lag, steps_); ++row)
      column.reals[row] = std::nan("");
  }
  for (Column& covariate : storage_.covariates) {
    if (covariate.spec.lag > 0 && first < steps_) covariate.symbols.set(first, missing_symbol);
  }
}

void Excerpts::warm_up(std::size_t steps) {
  const std::size_t first = steps_ - lengths_.back();
  for (std::size_t row = first; row < std::min(first + steps, steps_); ++row) {
    for (std::size_t column = 0; column < storage_.observations.size(); ++column) {
      if (!storage_.observations[column].spec.is_input)
        hide_value(storage_.observations, column, row, row + 1);
    }
  }
}

void hide_value(std::span<Column> observations, std::size_t column, std::size_t row,
                std::size_t end) {
  if (observations[column].is_symbolic())
    return observations[column].symbols.set(row, missing_symbol);
  for (std::size_t later = column; later < observations.size(); ++later) {
    const ColumnSpec& spec = observations[later].spec;
    if (later - spec.source_offset == column && row + spec.lag < end)
      observations[later].reals[row + spec.lag] = std::nan("");
  }
}

}  // namespace baum
