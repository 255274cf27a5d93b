#include "baum/data/lags.hpp"

#include "baum/base/error.hpp"

namespace baum {

std::vector<ColumnSpec> Lags::set_aside(const std::vector<ColumnSpec>& specs) {
  std::vector<ColumnSpec> read;
  lagged_.clear();
  for (std::size_t place = 0; place < specs.size(); ++place)
    specs[place].lag > 0 ? void(lagged_[place] = specs[place]) : read.push_back(specs[place]);
  return read;
}

void Lags::insert(std::vector<Column>& columns, std::span<const Piece> pieces, bool remembers) {
  require_memory(8.0 * static_cast<double>(lagged_.size() * columns[0].size()), "the lags");
  for (const auto& [place, spec] : lagged_) {
    const Numbers source = columns[place - spec.source_offset].numbers();
    Column column{.spec = spec, .has_missing = true};
    std::vector<double>& values = column.reals;
    values.reserve(source.size + spec.lag);
    std::vector<double> unknown(spec.lag, std::numeric_limits<double>::quiet_NaN());
    for (const Piece& piece : pieces) {
      const std::size_t first = values.size();
      std::vector<double>& past =
          remembers ? pasts_.try_emplace({piece.sequence, place}, unknown).first->second : unknown;
      values.insert(values.end(), past.begin(), past.end());
      for (std::size_t row = first; row < first + piece.length; ++row)
        values.push_back(source[row]);
      if (remembers) std::ranges::copy(std::span(values).last(spec.lag), past.begin());
      values.resize(first + piece.length);
    }
    columns.insert(columns.begin() + static_cast<std::ptrdiff_t>(place), std::move(column));
  }
}

Column Lags::previous_symbols(ColumnSpec spec, const Column& source, std::span<const Piece> pieces,
                              bool remembers) {
  spec.symbols = source.spec.symbols;
  std::vector<Symbol> symbols = source.symbols.unpacked();
  auto next = symbols.begin();
  for (const Piece& piece : pieces) {
    Symbol none = missing_symbol;
    Symbol& last = remembers ? last_symbols_.try_emplace(piece.sequence, none).first->second : none;
    for (std::size_t step = 0; step < piece.length; ++step) std::swap(*next++, last);
  }
  return {.spec = std::move(spec), .symbols = symbols, .has_missing = true};
}

void Lags::forget_before(std::size_t sequence) {
  last_symbols_.erase(last_symbols_.begin(), last_symbols_.lower_bound(sequence));
  pasts_.erase(pasts_.begin(), pasts_.lower_bound({sequence, 0}));
}

}  // namespace baum
