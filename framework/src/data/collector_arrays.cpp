// Whole columns at once, for data that is already numbers.

#include <algorithm>
#include <array>
#include <cmath>

#include "baum/data/collector.hpp"
#include "data/codes.hpp"
#include "data/typed_array.hpp"

namespace baum {
namespace {

/// Whether `value` is a whole number from 0 up to but not including `bound`.
template <typename Value>
bool is_code(Value value, std::size_t bound) {
  if constexpr (std::is_floating_point_v<Value>) {
    return value >= 0 && value < static_cast<Value>(bound) && value == std::floor(value);
  } else {
    return static_cast<std::uint64_t>(value) < bound;
  }
}

/// How many codes there are, if the values count from 0 as array indices do; else 0.
template <typename Value>
std::size_t count_codes(const Typed<Value>& values) {
  std::size_t count = 0;
  bool has_zero = false;
  for (std::size_t row = 0; row < values.array.size; ++row) {
    const Value value = values[row];
    if (std::isnan(value)) continue;
    if (!is_code(value, values.array.size)) return 0;
    count = std::max(count, static_cast<std::size_t>(value) + 1);
    has_zero |= value == 0;
  }
  return has_zero ? count : 0;
}

/// How many of the first symbols are named by their own numbers.
std::size_t count_own_numbers(const Vocabulary& vocabulary) {
  Symbol count = 0;
  while (count < std::ssize(vocabulary) && vocabulary[count] == std::to_string(count)) ++count;
  return static_cast<std::size_t>(count);
}

}  // namespace

void Collector::add_sequences(std::span<const std::int64_t> lengths, std::size_t steps) {
  double total = 0;  // cannot overflow
  for (const std::int64_t length : lengths) {
    if (length < 1) refuse(cat("a sequence's length must be at least 1, not ", length));
    total += static_cast<double>(length);
  }
  if (total != static_cast<double>(steps)) {
    refuse(cat("the lengths sum to ", decimals(total, 0), ", and the data has ",
               count_of(steps, "step")));
  }
  sources_.push_back({{}, position_, lengths_.size()});
  for (const std::int64_t length : lengths) {
    lengths_.push_back(0);
    begin_run(lengths_.size() - 1);
    steps_ += static_cast<std::size_t>(length);
  }
}

// The columns of a table stored by rows lie in the same memory, so one scan serves them all.
Extent Collector::extent_around(const Numbers& numbers) {
  const std::span<const double> all(numbers.data, (numbers.size - 1) * numbers.stride + 1);
  const bool is_next =
      numbers.stride > 1 && all.size() == scanned_.size() && all.data() == scanned_.data() + 1;
  if (is_next) {
    const Extent& known = scanned_extent_;
    scanned_extent_ = {std::min(known.least, all.back()), std::max(known.most, all.back()),
                       known.has_nan || std::isnan(all.back())};
  } else {
    scanned_extent_ = extent_of(all);
  }
  scanned_ = all;
  return scanned_extent_;
}

template <typename Values>
void Collector::put_reals(std::size_t column, const Values& values) {
  const Array& array = values.array;
  if (array.size == 0) return;
  Column& target = columns_[column];
  const std::size_t first = target.size();
  const auto stride = static_cast<std::size_t>(array.stride) / sizeof(double);
  Numbers added;
  if (std::is_same_v<Values, Typed<double>> && first == 0 && array.keeper && stride >= 1 &&
      stride <= 2 * columns_.size() &&
      (reinterpret_cast<std::uintptr_t>(array.data) | array.stride) % alignof(double) == 0) {
    added = target.borrowed = {static_cast<const double*>(array.data), array.size, stride};
    target.keeper = array.keeper;
  } else {
    target.reals.resize(first + array.size);
    for (std::size_t row = 0; row < array.size; ++row)
      target.reals[first + row] = static_cast<double>(values[row]);
    added = {&target.reals[first], array.size};
  }
  const ColumnSpec spec = target.spec;  // a copy stays in registers
  const Extent extent = extent_around(added);
  const bool admits_between = spec.kind == ColumnKind::real || array.kind != 'f';
  if (admits_between && !extent.has_nan && spec.admits(extent.least) && spec.admits(extent.most)) {
    return;
  }
  for (std::size_t row = 0; row < added.size; ++row) {
    if (!spec.admits(added[row])) refuse_number(column, first + row, added[row]);
    if (std::isnan(added[row])) note_gap(column, first + row);
  }
}

template <typename Values>
void Collector::put_codes(std::size_t column, const Values& values) {
  const std::size_t size = values.array.size;
  if (!columns_[column].spec.symbols && !is_label_column(column)) {
    // Codes that the data happens to skip keep their places, so that tables can be indexed by code.
    for (const std::string& code : numbered(count_codes(values))) collected_[column].add(code);
  }
  const Vocabulary* const listed = columns_[column].spec.symbols.get();
  Symbols& symbols = columns_[column].symbols;
  if (append_codes(values.array,
                   count_own_numbers(listed != nullptr ? *listed : collected_[column]),
                   request_.for_each, symbols))
    return;

  constexpr Symbol unseen = -2;
  std::vector<Symbol> known(
      std::max<std::size_t>(
          listed != nullptr ? 2 * listed->size() : std::min<std::size_t>(size, 1 << 22), 256),
      unseen);
  symbols.reserve(symbols.size() + size);
  std::array<Symbol, 1024> run{};
  std::unordered_map<decltype(values[0]), Symbol> others;
  for (std::size_t row = 0; row < size;) {
    // A run of values that were met before takes no calls.
    const std::size_t most = std::min(run.size(), size - row);
    std::size_t count = 0;
    for (; count < most; ++count) {
      const auto value = values[row + count];
      if (!is_code(value, known.size()) || known[static_cast<std::size_t>(value)] == unseen) break;
      run[count] = known[static_cast<std::size_t>(value)];
    }
    if (count > 0) symbols.append(std::span(run).first(count));
    row += count;
    if (count == most) continue;

    const auto value = values[row++];
    if (const auto found = others.find(value); found != others.end()) {
      symbols.push_back(found->second);
      continue;
    }
    if constexpr (std::is_floating_point_v<decltype(value)>) {
      put_number(column, value);
    } else {
      put_text(column, std::to_string(value));
    }
    if (is_code(value, known.size())) {
      known[static_cast<std::size_t>(value)] = symbols[symbols.size() - 1];
    } else if (!std::isnan(value)) {
      others.emplace(value, symbols[symbols.size() - 1]);
    }
  }
}

void Collector::put_array(std::size_t column, const Array& array) {
  const auto put = [&](const auto& values) {
    return columns_[column].is_symbolic() ? put_codes(column, values) : put_reals(column, values);
  };
  blaming(position_, [&] { visit_typed(array, put); });
}

}  // namespace baum
