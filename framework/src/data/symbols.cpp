#include "baum/data/symbols.hpp"

#include <limits>

namespace baum {

Symbols::Symbols(std::size_t size, std::size_t alphabet) {
  make_room_for(static_cast<Symbol>(alphabet) - 1);
  std::visit([&](auto& values) { values.resize(size, 0); }, values_);
}

void Symbols::make_room_for(Symbol symbol) {
  const auto widen = [&]<typename Wider>(Wider) {
    if (symbol <= largest_ && symbol >= -largest_) return;
    if (largest_ >= std::numeric_limits<Wider>::max()) return;
    values_ = visit([](auto values) { return List<Wider>(values.begin(), values.end()); });
    largest_ = std::numeric_limits<Wider>::max();
  };
  widen(std::int16_t());
  widen(Symbol());
}

void Symbols::make_room_for(std::span<const Symbol> symbols) {
  Symbol bits = 0;  // as wide as the widest, and quicker to find than a maximum
  for (const Symbol symbol : symbols) bits |= symbol < 0 ? ~symbol : symbol;
  make_room_for(bits);
}

std::pair<Symbol, Symbol> Symbols::extremes() const {
  return visit([]<typename Value>(std::span<const Value> values) -> std::pair<Symbol, Symbol> {
    // Shifted to unsigned, for which every x86 processor has a vector minimum of bytes.
    using Shifted = std::make_unsigned_t<Value>;
    constexpr auto zero = static_cast<Shifted>(std::numeric_limits<Value>::min());
    Shifted least = zero;
    Shifted most = zero;
    for (const Value value : values) {
      least = std::min<Shifted>(least, value ^ zero);
      most = std::max<Shifted>(most, value ^ zero);
    }
    return {static_cast<Value>(least ^ zero), static_cast<Value>(most ^ zero)};
  });
}

std::vector<Symbol> Symbols::unpacked(std::size_t first, std::size_t count) const {
  return visit([&](auto values) {
    return std::vector<Symbol>(values.data() + first, values.data() + first + count);
  });
}

void Symbols::append(std::span<const Symbol> symbols) {
  make_room_for(symbols);
  std::visit([&](auto& values) { values.insert(values.end(), symbols.begin(), symbols.end()); },
             values_);
}

void Symbols::write(std::size_t first, std::span<const Symbol> symbols) {
  make_room_for(symbols);
  std::visit([&](auto& values) { std::ranges::copy(symbols, values.data() + first); }, values_);
}

void Symbols::reserve(std::size_t size) {
  std::visit([&](auto& values) { values.reserve(size); }, values_);
}

void Symbols::pad_to(std::size_t size) {
  std::visit([&](auto& values) { values.resize(size, missing_symbol); }, values_);
}

}  // namespace baum
