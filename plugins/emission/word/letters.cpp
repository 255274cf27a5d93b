#include "letters.hpp"

#include <utf8proc.h>

#include "baum/base/text.hpp"

namespace baum::word {

Kind kind_of(char32_t letter) {
  const auto is_in = [=](char32_t first, char32_t last) {
    return letter >= first && letter <= last;
  };
  if (is_in('a', 'z')) return Kind::lower;
  if (letter == '-') return Kind::hyphen;
  if (is_in(0x3400, 0x9fff) || is_in(0x3005, 0x3007) || is_in(0x20000, 0x3ffff)) {
    constexpr std::u32string_view numerals = U"〇一二三四五六七八九十百千万億亿兆";
    return numerals.contains(letter) ? Kind::kanji_numeral : Kind::kanji;
  }
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(letter));
  if (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO)
    return Kind::punctuation;
  if (is_in(0x3040, 0x309f)) return Kind::hiragana;
  if (is_in(0x30a0, 0x30ff) || is_in(0xff66, 0xff9f)) return Kind::katakana;
  if (category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LT) return Kind::upper;
  if (category == UTF8PROC_CATEGORY_LL) return Kind::lower;
  if (category >= UTF8PROC_CATEGORY_LM && category <= UTF8PROC_CATEGORY_ME)
    return Kind::other_letter;
  return category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO ? Kind::digit
                                                                              : Kind::symbol;
}

char32_t lower_case(char32_t letter) {
  return utf8proc_tolower(static_cast<utf8proc_int32_t>(letter));
}

std::u32string letters_of(std::string_view word) {
  if (word.empty()) return {U' '};
  std::u32string letters;
  letters.reserve(word.size());
  while (!word.empty()) letters += take_character(word);
  return letters;
}

std::size_t shape_of(std::u32string_view word, std::size_t runs) {
  Kind latest = kind_of(word[0]);
  auto shape = static_cast<std::size_t>(latest);
  for (std::size_t at = 1, scale = kinds; at < word.size() && runs > 1; ++at) {
    const Kind kind = kind_of(word[at]);
    if (kind == latest) continue;
    shape += scale * (1 + static_cast<std::size_t>(latest = kind));
    scale *= kinds + 1;
    --runs;
  }
  return shape;
}

}  // namespace baum::word
