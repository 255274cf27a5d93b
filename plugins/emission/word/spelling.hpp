#pragma once

#include "baum/model/emission.hpp"
#include "census.hpp"

namespace baum::word {

/// Each state's distribution over all strings: the first character's kind, the length given that,
/// each further kind given the one before, and each character given its kind and its place.
///
/// Rows are logarithms by state, padded with zeros to `width()`.
class Spelling {
 public:
  enum Place : std::uint8_t { alone, first, middle, last };
  static constexpr std::size_t places = 4;
  static constexpr std::size_t lengths = SpanDensities::longest_span;

  struct Letter {
    std::uint32_t index = 0;
    Kind kind = Kind::symbol;
  };

  explicit Spelling(const Census& census);

  std::size_t width() const { return letters_.columns(); }
  Letter find(char32_t letter) const;

  /// For a word that starts with that kind and has `length` characters, up to `lengths`.
  const double* opening(Kind kind, std::size_t length) const {
    return openings_.row(static_cast<std::size_t>(kind) * lengths + length - 1).data();
  }
  const double* succession(Kind before, Kind kind) const {
    return successions_
        .row(static_cast<std::size_t>(before) * kinds + static_cast<std::size_t>(kind))
        .data();
  }
  const double* letter(Letter letter, Place place) const {
    return letters_.row(letter.index * places + place).data();
  }

  /// The sum of those rows for a whole word. `out` has at most `width()` entries.
  void log_probabilities(std::u32string_view word, std::span<double> out) const;

 private:
  void index_letters(const Census& census);
  void smooth_letters(Kind kind, const Matrix& counts);

  std::vector<Letter> known_;  ///< By code point. An index of 0 is no letter's.
  /// Where each kind's indices begin. The last of them stands for any unseen letter.
  std::array<std::uint32_t, kinds + 1> firsts_{};
  Matrix openings_;
  Matrix successions_;
  Matrix letters_;
};

}  // namespace baum::word
