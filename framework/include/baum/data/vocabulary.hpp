#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <unordered_map>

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
  Symbol find(std::string_view name) const {
    if (name.size() == 1) return single_bytes_[static_cast<unsigned char>(name[0])];
    const auto found = symbols_.find(name);
    return found == symbols_.end() ? missing_symbol : found->second;
  }
  /// The name's symbol, which is a new one if need be.
  Symbol add(std::string_view name);

  /// The same names in an order that does not depend on the data's: numbers by value, then text.
  Vocabulary sorted() const;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  Names names_;
  std::unordered_map<std::string, Symbol, Hash, std::equal_to<>> symbols_;
  std::array<Symbol, 256> single_bytes_{};
};

}  // namespace baum
