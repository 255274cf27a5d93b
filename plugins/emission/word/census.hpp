#pragma once

#include <unordered_map>

#include "baum/base/matrix.hpp"
#include "baum/data/vocabulary.hpp"
#include "letters.hpp"

namespace baum::word {

/// How often each state produced each word: all that the rest is derived from.
class Census {
 public:
  struct Entry {
    Symbol word;
    std::u32string letters;
    std::span<const double> counts;  ///< By state.
    double total;
  };

  /// `counts` has a row per state.
  Census(const Vocabulary& words, ConstTile counts);
  Census(const Census&) = delete;
  Census& operator=(const Census&) = delete;

  std::size_t states() const { return counts_.columns(); }
  /// The words that were seen at all.
  const std::vector<Entry>& entries() const { return entries_; }
  /// The counts of a word in all its casings; empty if there are none.
  std::span<const double> in_any_case(std::u32string_view word) const;

 private:
  Matrix counts_;
  std::vector<Entry> entries_;
  std::unordered_map<std::uint64_t, std::size_t> folded_rows_;
  Matrix folded_;
};

/// How far a count stands for a word that was seen just once. Counts from EM need not be whole.
inline double once(double count) { return std::max(1 - std::abs(count - 1), 0.0); }

}  // namespace baum::word
