#pragma once

#include "census.hpp"

namespace baum::word {

/// Words that were seen no more often stand for those that were not seen at all.
inline constexpr double rare_count = 10;

/// Guesses a word's state from its form, by logistic regression on hashed features. It serves one
/// thread, and refers to the census.
class Guesser {
 public:
  explicit Guesser(const Census& census)
      : census_(census), guess_(census.states()), casings_(guess_) {}

  /// Weights from the rare words: a row for each of `buckets`, which is a power of two.
  Matrix learn(std::size_t buckets);
  /// Each state's probability, until the next call. `own` has the word's counts, or is empty.
  std::span<const double> guess(ConstTile weights, std::u32string_view word,
                                std::span<const double> own);
  /// Whether the latest word is known in another casing.
  bool has_casings() const { return has_casings_; }

 private:
  struct Feature {
    std::uint64_t hash;
    double value = 1;
  };

  void describe(std::u32string_view word, std::span<const double> own);
  void predict(ConstTile weights, std::span<const Feature> features);

  const Census& census_;
  std::vector<Feature> features_;
  std::vector<double> guess_;
  std::vector<double> casings_;  ///< The states' shares in the other casings.
  bool has_casings_ = false;
};

}  // namespace baum::word
