#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "baum/base/text.hpp"

namespace baum {

/// An index into a Vocabulary.
using Symbol = std::int32_t;
inline constexpr Symbol missing_symbol = -1;

/// Distinct names, numbered from 0: a column's symbols, or a model's states.
class Vocabulary {
 public:
  explicit Vocabulary(const Names& names = {});

  std::size_t size() const { return names_.size(); }
  const Names& names() const { return names_; }
  const std::string& operator[](std::size_t symbol) const { return names_[symbol]; }

  /// The name's symbol, or `missing_symbol`.
  Symbol find(std::string_view name) const { return slots_[slot_of(name, key_of(name))].symbol; }
  /// The name's symbol, which is a new one if need be.
  Symbol add(std::string_view name);

  /// The same names in an order that does not depend on the data's: numbers by value, then text.
  Vocabulary sorted() const;

 private:
  struct Slot {
    std::uint64_t key = 0;
    Symbol symbol = missing_symbol;
  };
  static constexpr std::size_t key_bytes = sizeof(std::uint64_t);

  /// A short name is its own key, so that finding it takes no hashing and no comparing of text.
  static std::uint64_t key_of(std::string_view name) {
    if (name.size() >= key_bytes)
      return std::hash<std::string_view>()(name) | std::uint64_t{1} << 63;
    std::uint64_t key = name.size();
    for (const char letter : name) key = key << 8 | static_cast<unsigned char>(letter);
    return key;
  }
  /// The name's slot, or else the empty one where it would go.
  std::size_t slot_of(std::string_view name, std::uint64_t key) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    for (std::size_t at = key * golden_ratio >> std::countl_zero(slots_.size() - 1);;
         at = (at + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[at];
      if (slot.symbol == missing_symbol ||
          (slot.key == key && (name.size() < key_bytes || names_[slot.symbol] == name)))
        return at;
    }
  }

  Names names_;
  std::vector<Slot> slots_ = std::vector<Slot>(32);  ///< A power of two of them, at most half full.
};

}  // namespace baum
