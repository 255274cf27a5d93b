// Whole columns at once, for data that is already numbers.

#include <algorithm>
#include <array>
#include <cmath>

#include "baum/data/collector.hpp"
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
std::size_t count_codes(Typed<Value> values) {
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
  for (const std::int64_t length : lengths) {
    begin_sequence();
    steps_ += static_cast<std::size_t>(length);
  }
}

template <typename Values>
void Collector::put_reals(std::size_t column, const Values& values) {
  const Array& array = values.array;
  Column& target = columns_[column];
  const std::size_t first = target.size();
  if (std::is_same_v<Values, Typed<double>> && first == 0 && array.keeper &&
      array.stride == sizeof(double) &&
      reinterpret_cast<std::uintptr_t>(array.data) % alignof(double) == 0) {
    target.borrowed = {static_cast<const double*>(array.data), array.size};
    target.keeper = array.keeper;
  } else {
    target.reals.resize(first + array.size);
    for (std::size_t row = 0; row < array.size; ++row)
      target.reals[first + row] = static_cast<double>(values[row]);
  }
  const std::span<const double> numbers = target.numbers();
  const ColumnSpec spec = target.spec;  // a copy stays in registers
  for (std::size_t row = first; row < numbers.size(); ++row) {
    if (!spec.admits(numbers[row])) refuse_number(column, row, numbers[row]);
  }
}

template <typename Values>
void Collector::put_codes(std::size_t column, const Values& values) {
  const std::size_t size = values.array.size;
  if (!columns_[column].spec.symbols && !is_label_column(column)) {
    // Codes that the data happens to skip keep their places, so that tables can be indexed by code.
    for (const std::string& code : numbered(count_codes(values))) collected_[column].add(code);
  }
  constexpr Symbol unseen = -2;
  const Vocabulary* const listed = columns_[column].spec.symbols.get();
  std::vector<Symbol> known(
      std::max<std::size_t>(listed != nullptr ? 2 * listed->size() : size, 256), unseen);
  std::vector<Symbol>& symbols = columns_[column].symbols;
  symbols.reserve(symbols.size() + size);
  std::array<Symbol, 1024> run{};
  for (std::size_t row = 0; row < size;) {
    // A run of values that were met before takes no calls.
    const std::size_t most = std::min(run.size(), size - row);
    std::size_t count = 0;
    for (; count < most; ++count) {
      const auto value = values[row + count];
      if (!is_code(value, known.size()) || known[static_cast<std::size_t>(value)] == unseen) break;
      run[count] = known[static_cast<std::size_t>(value)];
    }
    symbols.insert(symbols.end(), run.begin(), run.begin() + count);
    row += count;
    if (count == most) continue;

    const auto value = values[row++];
    if constexpr (std::is_floating_point_v<decltype(value)>) {
      put_number(column, value);
    } else {
      put_text(column, std::to_string(value));
    }
    if (is_code(value, known.size())) known[static_cast<std::size_t>(value)] = symbols.back();
  }
}

void Collector::put_array(std::size_t column, const Array& array) {
  const auto put = [&](const auto& values) {
    return columns_[column].is_symbolic() ? put_codes(column, values) : put_reals(column, values);
  };
  blaming(position_, [&] { visit_typed(array, put); });
}

}  // namespace baum
