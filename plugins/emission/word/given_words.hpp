#pragma once

#include "baum/base/lookup.hpp"
#include "guesser.hpp"
#include "spelling.hpp"

namespace baum::word {

/// The densities of words whose bounds are given. It refers to the census.
///
/// A word's weight in a state is its count, plus a little of the guess. Unseen words share as much
/// weight as those seen once have, by their spelling, and it goes to the states by the guess alone.
class GivenWords {
 public:
  /// `guesses` has a row per state. The first `common` of `words` words are groups of their own,
  /// after a group for each short shape.
  GivenWords(const Census& census, ConstTile guesses, double smoothing, std::size_t words,
             std::size_t common);

  bool knows(Symbol word) const { return word != missing_symbol && group(word) != missing_symbol; }
  Symbol group(Symbol word) const { return word_groups_[word]; }
  std::span<const double> log_densities(Symbol word) const { return logs_.row(word); }
  void guess_log_densities(std::u32string_view word, const Spelling& spelling, Guesser& guesser,
                           std::span<double> out) const;

  /// By group and pair of states, the logarithm of what the state before multiplies a density by.
  /// `counts` has a row for each present state, with each group's states before in turn.
  Lookup pair_factors(ConstTile counts, double smoothing) const;

 private:
  Matrix weights_;  ///< The guesser's.
  std::vector<Symbol> word_groups_;
  Matrix logs_;
  Matrix groups_;                    ///< Each group's probability in each state.
  std::vector<double> log_shares_;   ///< Of the states, among unseen words.
  std::vector<double> log_factors_;  ///< The weight of all those words, over each state's total.
};

/// The group of a word, which may be `missing_symbol`.
inline Symbol group_of(Symbol word, std::u32string_view letters, std::size_t common) {
  const bool is_common = word != missing_symbol && static_cast<std::size_t>(word) < common;
  return static_cast<Symbol>(is_common ? short_shapes + word : shape_of(letters, 2));
}

}  // namespace baum::word
