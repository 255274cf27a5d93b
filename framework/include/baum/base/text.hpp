#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace baum {

using Names = std::vector<std::string>;

/// The shortest text that reads back to the same double, in any locale.
std::string exact(double value);
std::string significant(double value, int digits);
std::string decimals(double value, int places);

/// The finite decimal number that the whole of `text` spells, if it spells one.
std::optional<double> parse_number(std::string_view text);

/// Joins text and numbers into a message. Doubles show six digits.
template <typename... Pieces>
std::string cat(const Pieces&... pieces) {
  std::string text;
  const auto append = [&text]<typename Piece>(const Piece& piece) {
    if constexpr (std::is_floating_point_v<Piece>) {
      text += significant(piece, 6);
    } else if constexpr (std::is_integral_v<Piece> && !std::is_same_v<Piece, char>) {
      text += std::to_string(piece);
    } else {
      text += piece;
    }
  };
  (append(pieces), ...);
  return text;
}

/// A user's text with its control characters escaped, so that it is safe on a terminal.
std::string printable(std::string_view text);
/// A user's text for a message: printable, shortened and in quotes.
std::string quote(std::string_view text);
/// "1 state", "3 states".
std::string count_of(std::size_t count, std::string_view noun);
/// "a, b, c", shortened when there are many.
std::string list_of(const Names& names);
/// The end of a message about an unknown name: the nearest valid one, or else all of them.
std::string suggest(std::string_view unknown, const Names& valid);
/// "0", "1", "2"...
Names numbered(std::size_t count);

inline std::string_view trim(std::string_view text) {
  const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}
/// Takes the first character off UTF-8 text that is not empty. A stray byte gives U+FFFD.
char32_t take_character(std::string_view& text);
/// Whether it parts words. No-break and ideographic spaces do too.
constexpr bool is_space(char32_t letter) {
  return letter == ' ' || (letter >= '\t' && letter <= '\r') || letter == 0xa0 || letter == 0x3000;
}
bool is_ascii(std::string_view text);
/// Unicode's composed form (NFC), or nothing if `text` is not UTF-8.
std::optional<std::string> compose(std::string_view text);
/// For comparing names whatever their letter case.
std::string fold_case(std::string_view text);

}  // namespace baum
