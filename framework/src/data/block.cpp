#include "baum/data/block.hpp"

#include <bit>
#include <utility>

#include "baum/base/temporary_file.hpp"
#include "data/interleave.hpp"

namespace baum {
namespace {

/// How many of the first columns lie side by side in memory, as in a table stored by rows.
std::size_t adjacent_reals(std::span<const Column> columns) {
  const Numbers first = columns[0].numbers();
  std::size_t count = 1;
  for (; count < std::min(columns.size(), first.stride); ++count) {
    const Numbers next = columns[count].numbers();
    if (next.data != first.data + count || next.stride != first.stride) break;
  }
  return count;
}

void append_column(const Column& from, const Sequence& rows, Column& to) {
  to.has_missing |= from.has_missing;
  if (from.is_symbolic()) return to.symbols.append(from.symbols.unpacked(rows.first, rows.length));
  const Numbers numbers = from.numbers();
  for (std::size_t row = rows.first; row < rows.first + rows.length; ++row)
    to.reals.push_back(numbers[row]);
}

}  // namespace

void append_rows(std::span<const Column> from, const Sequence& rows, std::vector<Column>& to) {
  for (std::size_t index = 0; index < from.size(); ++index) {
    if (index == to.size()) to.push_back({from[index].spec});
    append_column(from[index], rows, to[index]);
  }
}

void Blocks::open(std::span<const Column> columns, std::span<const Sequence> lanes) {
  columns_ = columns;
  values_.resize(columns.size());
  first_ = 0;
  end_ = columns.empty() ? SIZE_MAX : 0;
  lanes_.assign(lanes.begin(), lanes.end());
  constexpr std::size_t values = 1 << 12;  // which stay in the nearest cache
  stretch_ = std::max<std::size_t>(
      std::bit_floor(values / (lanes.size() * std::max<std::size_t>(columns.size(), 1))), 8);
}

void Blocks::unpack(std::size_t first, std::size_t end) {
  const std::ptrdiff_t direction = first < first_ ? -1 : 1;
  first_ = first - first % stretch_;
  end_ = std::max(end, std::min(first_ + stretch_, lanes_.front().length));
  const Stretch stretch{lanes_, first_, end_, direction * static_cast<std::ptrdiff_t>(stretch_)};
  const std::size_t rows = (end_ - first_) * lanes_.size();
  const std::size_t stride = padded_stride<Symbol>(rows);
  const auto symbolic =
      static_cast<std::size_t>(std::ranges::count_if(columns_, &Column::is_symbolic));
  Symbol* symbols = symbols_.room_for(symbolic * stride);
  double* reals = nullptr;

  for (std::size_t index = 0; index < columns_.size();) {
    const Column& column = columns_[index];
    const Numbers numbers = column.numbers();
    if (column.mapping != nullptr) column.mapping->touched(rows * sizeof(double));
    if (column.is_symbolic()) {
      interleave(column.symbols, stretch, symbols);
      values_[index++] = {nullptr, std::exchange(symbols, symbols + stride), column.has_missing,
                          &column.spec.symbols};
    } else if (lanes_.size() == 1 && numbers.stride == 1) {
      values_[index++] = {numbers.data + lanes_[0].first + first_, nullptr, column.has_missing};
    } else {
      if (reals == nullptr) reals = reals_.room_for((columns_.size() - symbolic) * stride);
      const std::size_t count = adjacent_reals(columns_.subspan(index));
      interleave(numbers, stretch, {reals, count, rows, stride});
      for (const std::size_t last = index + count; index < last; ++index, reals += stride)
        values_[index] = {reals, nullptr, columns_[index].has_missing};
    }
  }
}

}  // namespace baum
