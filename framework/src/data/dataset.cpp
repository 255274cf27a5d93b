#include "baum/data/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace baum {
namespace {

void check_symbols(Column& column) {
  const auto [least, most] = column.symbols.extremes();
  const auto symbols = static_cast<Symbol>(column.spec.symbols ? column.spec.symbols->size() : 0);
  if (least < missing_symbol || most >= std::max(symbols, 1)) {
    throw std::invalid_argument(
        cat("column ", quote(column.spec.name), " has a symbol outside its vocabulary"));
  }
  column.has_missing = least == missing_symbol;
}

void find_missing_reals(Column& column) {
  const Numbers numbers = column.numbers();
  column.has_missing = false;
  for (std::size_t row = 0; row < numbers.size; ++row)
    column.has_missing |= std::isnan(numbers[row]);
}

}  // namespace

Dataset::Dataset(Storage storage, std::span<const std::size_t> lengths) {
  sequences_.reserve(lengths.size());
  for (const std::size_t length : lengths) {
    if (length == 0) throw InputError(cat("sequence ", size(), " has no steps"));
    sequences_.push_back({steps_, length, storage.first_id + size()});
    steps_ += length;
  }
  for (auto* columns : {&storage.observations, &storage.covariates, &storage.labels}) {
    for (Column& column : *columns) {
      if (column.size() != steps_) {
        throw std::invalid_argument(
            cat("column ", quote(column.spec.name), " has ", column.size(), " rows, not ", steps_));
      }
      if (column.is_symbolic()) {
        check_symbols(column);
      } else if (!storage.knows_missing_reals) {
        find_missing_reals(column);
      }
    }
  }
  storage_ = std::make_shared<const Storage>(std::move(storage));
}

Dataset::Dataset(const Dataset& whole, std::vector<Sequence> sequences)
    : storage_(whole.storage_),
      sequences_(std::move(sequences)),
      shows_labels_(whole.shows_labels_) {
  for (const Sequence& sequence : sequences_) steps_ += sequence.length;
}

const Dataset::Source& Dataset::source(std::size_t index) const {
  static const Source unknown;
  const std::vector<Source>& sources = storage_->sources;
  const auto after = std::ranges::upper_bound(sources, sequences_[index].id, {}, &Source::first_id);
  return after == sources.begin() ? unknown : *(after - 1);
}

std::string Dataset::name(std::size_t index) const {
  const std::string& given = source(index).name;
  return given.empty() ? std::to_string(sequences_[index].id) : given;
}

Position Dataset::position(std::size_t index) const { return source(index).position; }

Names Dataset::observed_names() const {
  Names names;
  for (const Column& column : observations()) {
    if (!column.spec.is_input) names.push_back(column.spec.name);
  }
  return names;
}

std::span<const Column> Dataset::labels() const {
  return shows_labels_ ? storage_->labels : std::span<const Column>();
}

std::vector<std::size_t> Dataset::indices() const {
  std::vector<std::size_t> all(size());
  std::ranges::iota(all, 0);
  return all;
}

Dataset Dataset::subset(std::span<const std::size_t> indices) const {
  std::vector<Sequence> chosen;
  for (const std::size_t index : indices) chosen.push_back(sequences_[index]);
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

}  // namespace baum
