#include "baum/data/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "baum/base/matrix.hpp"

namespace baum {
namespace {

constexpr std::size_t resolution_sample = 1 << 12;

template <typename Value>
void gather_values(std::type_identity_t<std::span<const Value>> source,
                   std::span<const std::size_t> rows, std::vector<Value>& out) {
  out.resize(rows.size());
  std::ranges::transform(rows, out.begin(), [&](std::size_t row) { return source[row]; });
}

template <typename Visit>
void for_each_present(const Dataset& data, const Column& column, const Visit& visit) {
  for (const Sequence& sequence : data.sequences()) {
    for (const double value : column.numbers().subspan(sequence.first, sequence.length)) {
      if (!std::isnan(value)) visit(value);
    }
  }
}

double least_gap(std::vector<double> values) {
  std::ranges::sort(values);
  double least = 0;
  for (std::size_t index = 1; index < values.size(); ++index) {
    const double gap = values[index] - values[index - 1];
    if (gap > 0 && (least == 0 || gap < least)) least = gap;
  }
  return least;
}

ColumnSummary summarise_reals(const Dataset& data, const Column& column) {
  ColumnSummary summary{column.spec};
  // Sums are taken about one of the values, so that a constant column has no variance at all.
  std::vector<double> sample;
  const std::size_t stride = data.steps() / resolution_sample + 1;
  std::size_t until_sampled = 1;
  double offsets = 0;
  for_each_present(data, column, [&](double value) {
    if (--until_sampled == 0) {
      sample.push_back(value);
      until_sampled = stride;
    }
    offsets += value - sample[0];
    ++summary.present;
  });
  if (summary.present == 0) return summary;

  const auto count = static_cast<double>(summary.present);
  const double mean = sample[0] + offsets / count;
  double squares = 0;
  for_each_present(data, column, [&](double value) { squares += (value - mean) * (value - mean); });
  summary.mean = mean;
  summary.variance = squares / count;
  summary.resolution = least_gap(std::move(sample));
  if (summary.resolution == 0) summary.resolution = std::sqrt(summary.variance);
  return summary;
}

ColumnSummary summarise_symbols(const Dataset& data, const Column& column) {
  ColumnSummary summary{column.spec, data.steps()};
  for (const Sequence& sequence : data.sequences()) {
    const auto symbols = std::span(column.symbols).subspan(sequence.first, sequence.length);
    summary.present -= static_cast<std::size_t>(std::ranges::count(symbols, missing_symbol));
  }
  return summary;
}

void finish_column(Column& column, std::size_t rows) {
  if (column.size() != rows) {
    throw std::invalid_argument(
        cat("column ", quote(column.spec.name), " has ", column.size(), " rows, not ", rows));
  }
  const auto symbols = static_cast<Symbol>(column.spec.symbols ? column.spec.symbols->size() : 0);
  Symbol least = 0;
  Symbol most = missing_symbol;
  for (const Symbol symbol : column.symbols) {
    least = std::min(least, symbol);
    most = std::max(most, symbol);
  }
  if (least < missing_symbol || most >= symbols) {
    throw std::invalid_argument(
        cat("column ", quote(column.spec.name), " has a symbol outside its vocabulary"));
  }
  column.has_missing = least == missing_symbol || std::isnan(sum(column.numbers()));
}

}  // namespace

void Column::gather(const Column& source, std::span<const std::size_t> rows) {
  spec.kind = source.spec.kind;
  has_missing = source.has_missing;
  if (is_symbolic()) {
    gather_values(source.symbols, rows, symbols);
  } else {
    gather_values(source.numbers(), rows, reals);
    keeper.reset();
  }
}

Dataset::Dataset(Storage storage, std::span<const std::size_t> lengths) {
  for (const std::size_t length : lengths) {
    if (length == 0) throw InputError(cat("sequence ", size(), " has no steps"));
    sequences_.push_back({steps_, length, size()});
    steps_ += length;
  }
  for (auto* columns : {&storage.observations, &storage.covariates, &storage.labels}) {
    for (Column& column : *columns) finish_column(column, steps_);
  }
  storage_ = std::make_shared<const Storage>(std::move(storage));
}

Dataset::Dataset(const Dataset& whole, std::vector<Sequence> sequences)
    : storage_(whole.storage_),
      sequences_(std::move(sequences)),
      shows_labels_(whole.shows_labels_) {
  for (const Sequence& sequence : sequences_) steps_ += sequence.length;
}

std::string Dataset::name(std::size_t index) const {
  const std::size_t id = sequences_[index].id;
  const bool is_named = id < storage_->sources.size() && !storage_->sources[id].name.empty();
  return is_named ? storage_->sources[id].name : std::to_string(id);
}

Position Dataset::position(std::size_t index) const {
  const std::size_t id = sequences_[index].id;
  return id < storage_->sources.size() ? storage_->sources[id].position : Position();
}

std::span<const Column> Dataset::labels() const {
  return shows_labels_ ? storage_->labels : std::span<const Column>();
}

std::vector<std::size_t> Dataset::indices() const {
  std::vector<std::size_t> all(size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Dataset Dataset::subset(std::span<const std::size_t> indices) const {
  std::vector<Sequence> chosen;
  gather_values(sequences_, indices, chosen);
  return {*this, std::move(chosen)};
}

std::vector<Dataset> Dataset::portions(std::size_t steps) const {
  std::vector<Dataset> result;
  for (auto next = sequences_.begin(); next != sequences_.end();) {
    const auto first = next;
    for (std::size_t taken = 0; next != sequences_.end() && taken < steps; ++next) {
      taken += next->length;
    }
    result.push_back(Dataset(*this, std::vector(first, next)));
  }
  return result;
}

Dataset Dataset::without_labels() const {
  Dataset result = *this;
  result.shows_labels_ = false;
  return result;
}

std::vector<ColumnSummary> Dataset::summarise(std::span<const Column> columns) const {
  std::vector<ColumnSummary> summaries;
  for (const Column& column : columns) {
    summaries.push_back(column.is_symbolic() ? summarise_symbols(*this, column)
                                             : summarise_reals(*this, column));
  }
  return summaries;
}

}  // namespace baum
