#pragma once

#include <cstdint>
#include <string>

namespace baum::word {

enum class Kind : std::uint8_t {
  upper,
  lower,
  digit,
  hiragana,
  katakana,
  kanji,
  kanji_numeral,
  other_letter,
  hyphen,
  punctuation,
  symbol,
};
inline constexpr std::size_t kinds = 11;

Kind kind_of(char32_t letter);
char32_t lower_case(char32_t letter);
/// At least one, even for an empty word.
std::u32string letters_of(std::string_view word);

/// The kinds of a word's first runs of like characters, as one number: "Mp3" has upper, lower and
/// digit. With two runs, it is below `short_shapes`.
std::size_t shape_of(std::u32string_view word, std::size_t runs);
inline constexpr std::size_t short_shapes = kinds * (kinds + 1);

/// Adds a value to a hash. Saved tables depend on this very function.
constexpr std::uint64_t hashed(std::uint64_t hash, std::uint64_t value) {
  hash = (hash + value + 1) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

}  // namespace baum::word
