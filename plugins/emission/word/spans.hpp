#pragma once

#include "spelling.hpp"

namespace baum::word {

/// What it takes to score any stretch of text as a word: a state's count of it, interpolated with
/// its spelling, which favours the listed words.
class Spans {
 public:
  /// What is known of a string, read from its end.
  class Slot {
   public:
    /// If so, no known word ends with the string.
    bool is_empty() const { return bits_ == 0; }
    bool is_listed() const { return (bits_ & 1) != 0; }
    /// From 1; 0 if it was not counted.
    std::size_t counted() const { return (bits_ & payload) >> 1; }

   private:
    friend class Spans;
    static constexpr std::uint64_t payload = (1 << 25) - 1;
    static std::uint64_t mark_of(std::uint64_t hash) { return (hash & ~payload) | (payload + 1); }

    std::uint64_t bits_ = 0;
  };

  Spans(const Census& census, const Spelling& spelling, const Names& listed, double novelty);

  /// `hash` is of the characters from the last to the first.
  Slot find(std::uint64_t hash) const { return slots_[place_of(hash)]; }
  void prefetch(std::uint64_t hash) const { __builtin_prefetch(&slots_[home_of(hash)]); }

  // Rows of logarithms, as wide as the spelling's.

  const double* counted(Slot slot) const { return counted_.row(slot.counted() - 1).data(); }
  /// What is added to the spelling of any other string, and what more if it is listed.
  const double* unseen() const { return unseen_.data(); }
  const double* listed() const { return listed_.data(); }

 private:
  /// From bits that a slot keeps, so that the table can grow.
  std::size_t home_of(std::uint64_t hash) const { return hash >> 32 & (slots_.size() - 1); }
  std::size_t place_of(std::uint64_t hash) const {
    std::size_t at = home_of(hash);
    while (!slots_[at].is_empty() && (slots_[at].bits_ & ~Slot::payload) != Slot::mark_of(hash))
      at = (at + 1) & (slots_.size() - 1);
    return at;
  }
  Slot& add(std::u32string_view word);
  /// Returns the logarithm of their total probability in each state.
  std::vector<double> add_listed(const Names& listed, const Spelling& spelling);

  std::vector<Slot, CacheAligned<Slot>> slots_;  ///< A power of two of them.
  std::size_t used_ = 0;
  Matrix counted_;
  Doubles unseen_;
  Doubles listed_;
};

/// It refers to the spelling.
std::unique_ptr<SpanDensities::Scanner> make_scanner(const Spelling& spelling,
                                                     const std::shared_ptr<const Spans>& spans,
                                                     std::size_t longest);

}  // namespace baum::word
