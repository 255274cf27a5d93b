#include "baum/base/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <numeric>

namespace baum {
namespace {

constexpr std::size_t longest_quote = 60;
constexpr std::size_t longest_list = 12;

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> costs(to.size() + 1);
  std::ranges::iota(costs, 0);
  for (const char letter : from) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t index = 1; index <= to.size(); ++index) {
      const std::size_t replace = diagonal + (letter == to[index - 1] ? 0 : 1);
      diagonal = costs[index];
      costs[index] = std::min({replace, costs[index] + 1, costs[index - 1] + 1});
    }
  }
  return costs.back();
}

std::optional<std::string> map_unicode(std::string_view text, int options) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &mapped, static_cast<utf8proc_option_t>(options | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, decltype(&std::free)> owner(mapped, &std::free);
  if (size < 0) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(mapped), static_cast<std::size_t>(size));
}

/// The commonest characters that composing neither changes nor joins to the one before.
bool is_always_composed(char32_t letter) {
  constexpr std::array<std::pair<char32_t, char32_t>, 9> ranges = {{{0, 0x2ff},
                                                                    {0x4e00, 0x9fff},
                                                                    {0x3030, 0x3098},
                                                                    {0x309b, 0x30ff},
                                                                    {0x3000, 0x3029},
                                                                    {0xff00, 0xffef},
                                                                    {0x388, 0x482},
                                                                    {0x2010, 0x20cf},
                                                                    {0xac00, 0xd7a3}}};
  return std::ranges::any_of(
      ranges, [=](auto range) { return letter - range.first <= range.second - range.first; });
}

}  // namespace

std::string exact(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr};
}

std::string significant(double value, int digits) { return fmt::format("{:.{}g}", value, digits); }

std::string decimals(double value, int places) { return fmt::format("{:.{}f}", value, places); }

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const std::from_chars_result result =
      std::from_chars(text.data(), text.data() + text.size(), value);
  if (result.ec != std::errc() || result.ptr != text.data() + text.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < 0x20 || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += letter;
    }
  }
  return shown;
}

std::string quote(std::string_view text) {
  if (text.size() <= longest_quote) return cat('\'', printable(text), '\'');
  std::size_t cut = longest_quote;
  while (cut > 0 && (text[cut] & 0xc0) == 0x80) --cut;  // not inside a UTF-8 character
  return cat('\'', printable(text.substr(0, cut)), "...'");
}

std::string count_of(std::size_t count, std::string_view noun) {
  return cat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string list_of(const Names& names) {
  std::string text;
  for (std::size_t index = 0; index < std::min(names.size(), longest_list); ++index) {
    const std::string& name = names[index];
    text += cat(index > 0 ? ", " : "", name.size() > longest_quote ? quote(name) : printable(name));
  }
  if (names.size() > longest_list) text += cat(" and ", names.size() - longest_list, " more");
  return text;
}

std::string suggest(std::string_view unknown, const Names& valid) {
  if (valid.empty()) return "; there are none";
  const std::string wanted = fold_case(unknown.substr(0, longest_quote));
  const std::string* nearest = nullptr;
  std::size_t least = wanted.size() / 2 + 1;
  for (const std::string& name : valid) {
    const bool is_abbreviation = wanted.size() > 2 && name.starts_with(wanted);
    const std::size_t distance = is_abbreviation ? 1 : edit_distance(wanted, fold_case(name));
    if (distance < least) {
      least = distance;
      nearest = &name;
    }
  }
  if (nearest != nullptr) return cat("; did you mean ", quote(*nearest), '?');
  return cat("; the choices are ", list_of(valid));
}

Names numbered(std::size_t count) {
  Names names;
  for (std::size_t index = 0; index < count; ++index) names.push_back(std::to_string(index));
  return names;
}

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char letter : text) bits |= static_cast<unsigned char>(letter);
  return bits < 0x80;
}

char32_t take_character(std::string_view& text) {
  utf8proc_int32_t letter = static_cast<unsigned char>(text.front());
  const utf8proc_ssize_t size =
      letter < 0x80 ? 1
                    : utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &letter);
  text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
  return size > 0 ? letter : 0xfffd;
}

// Looking through text takes a tenth of the time of mapping it.
std::optional<std::string> compose(std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    if (!is_always_composed(take_character(rest))) return map_unicode(text, UTF8PROC_STABLE);
  }
  return std::string(text);
}

std::string fold_case(std::string_view text) {
  if (is_ascii(text)) {
    std::string folded(text);
    for (char& letter : folded) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
    return folded;
  }
  return map_unicode(text, UTF8PROC_CASEFOLD).value_or(std::string(text));
}

}  // namespace baum
