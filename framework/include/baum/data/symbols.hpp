#pragma once

#include <algorithm>
#include <iterator>
#include <span>
#include <variant>
#include <vector>

#include "baum/data/vocabulary.hpp"

namespace baum {

/// A list of symbols or states, each in as few bytes as the largest needs: one for a genome.
class Symbols {
 public:
  struct Iterator {
    using iterator_category = std::forward_iterator_tag;
    using value_type = Symbol;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = Symbol;

    Symbol operator*() const { return (*list)[index]; }
    Iterator& operator++() { return ++index, *this; }
    Iterator operator++(int) { return {list, index++}; }
    bool operator==(const Iterator&) const = default;

    const Symbols* list = nullptr;
    std::size_t index = 0;
  };
  using value_type = Symbol;
  using const_iterator = Iterator;

  Symbols() = default;
  /// Zeros, with room for any symbol below `alphabet`. Threads may then write to different places.
  Symbols(std::size_t size, std::size_t alphabet);
  // NOLINTNEXTLINE(google-explicit-constructor): the same values in another form
  Symbols(const std::vector<Symbol>& symbols) { append(symbols); }

  /// `visitor(values)`, with a span of the type in which they are stored.
  template <typename Visitor>
  auto visit(const Visitor& visitor) const {
    return std::visit([&](const auto& values) { return visitor(std::span(values)); }, values_);
  }

  std::size_t size() const {
    return visit([](auto values) { return values.size(); });
  }
  bool empty() const { return size() == 0; }
  Symbol operator[](std::size_t index) const {
    return visit([&](auto values) -> Symbol { return values[index]; });
  }
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }
  bool operator==(const Symbols& other) const { return std::ranges::equal(*this, other); }

  /// The least and the greatest, or 0 if that lies further out.
  std::pair<Symbol, Symbol> extremes() const;
  std::vector<Symbol> unpacked(std::size_t first, std::size_t count) const;
  std::vector<Symbol> unpacked() const { return unpacked(0, size()); }

  void push_back(Symbol symbol) {
    if (symbol > largest_ || symbol < -largest_) make_room_for(symbol);
    std::visit([&](auto& values) { values.emplace_back(symbol); }, values_);
  }
  void append(std::span<const Symbol> symbols);
  /// Appends `count` symbols below `alphabet`, which `fill(values)` writes in the type in which
  /// they are stored. If it returns false, nothing is appended.
  template <typename Fill>
  bool append_with(std::size_t count, std::size_t alphabet, const Fill& fill) {
    make_room_for(static_cast<Symbol>(alphabet) - 1);
    const auto append_to = [&](auto& values) {
      values.resize(values.size() + count);
      if (fill(std::span(values).last(count))) return true;
      values.resize(values.size() - count);
      return false;
    };
    return std::visit(append_to, values_);
  }
  void set(std::size_t index, Symbol symbol) { write(index, {&symbol, 1}); }
  void write(std::size_t first, std::span<const Symbol> symbols);
  void reserve(std::size_t size);
  /// Appends missing symbols, or drops the last ones, until there are `size` in all.
  void pad_to(std::size_t size);

 private:
  /// Leaves new values unset, so that the thread that writes them is the first to touch them.
  template <typename Value>
  struct Unset : std::allocator<Value> {
    void construct(Value* /*place*/) const {}
  };
  template <typename Value>
  using List = std::vector<Value, Unset<Value>>;

  void make_room_for(Symbol symbol);
  void make_room_for(std::span<const Symbol> symbols);

  std::variant<List<std::int8_t>, List<std::int16_t>, List<Symbol>> values_;
  Symbol largest_ = INT8_MAX;  ///< That the present type can hold.
};

}  // namespace baum
