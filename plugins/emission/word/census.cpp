#include "census.hpp"

#include "baum/model/parameter.hpp"

namespace baum::word {
namespace {

std::uint64_t folded_key(std::u32string_view word) {
  std::uint64_t key = 0;
  for (const char32_t letter : word) key = hashed(key, lower_case(letter));
  return key;
}

}  // namespace

Census::Census(const Vocabulary& words, ConstTile counts)
    : counts_(transposed(counts)), folded_(words.size(), counts.rows) {
  folded_rows_.reserve(words.size());
  for (Symbol word = 0; word < std::ssize(words); ++word) {
    const std::span<const double> own = counts_.row(word);
    if (sum(own) < negligible_weight) continue;
    entries_.push_back({word, letters_of(words[word]), own, sum(own)});
    const std::span<double> folded = folded_.row(
        folded_rows_.try_emplace(folded_key(entries_.back().letters), word).first->second);
    std::ranges::transform(folded, own, folded.begin(), std::plus());
  }
}

std::span<const double> Census::in_any_case(std::u32string_view word) const {
  const auto found = folded_rows_.find(folded_key(word));
  return found == folded_rows_.end() ? std::span<const double>() : folded_.row(found->second);
}

}  // namespace baum::word
