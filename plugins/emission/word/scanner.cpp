// A span's spelling is a sum over its characters, so with a running total each of the spans that
// end at a character costs one row's addition.

#include "spans.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scanner.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

using word::Spans;
using word::Spelling;

class WordScanner final : public SpanDensities::Scanner {
 public:
  WordScanner(const Spelling& spelling, std::shared_ptr<const Spans> spans, std::size_t longest)
      : spelling_(spelling),
        spans_(std::move(spans)),
        total_(spelling.width()),
        heads_(ring, spelling.width()),
        table_(longest, spelling.width()) {}

  void cut() override {
    count_ = 0;
    std::ranges::fill(total_, 0);
  }

  ConstTile next(char32_t letter) override {
    const Tile table = table_.tile().band(0, std::min(count_ + 1, table_.rows()));
    const Spelling::Letter own = spelling_.find(letter);
    letters_[count_ % ring] = letter;
    kinds_[count_ % ring] = own.kind;
    // A long word list is far larger than the caches, so the wait for it overlaps the arithmetic.
    for (std::uint64_t back = 0, hash = 0; back < 4; ++back)
      spans_->prefetch(hash = word::hashed(hash, letters_[(count_ - back) % ring]));
    spell(own, table);
    look_up(table);
    ++count_;
    return table;
  }

 private:
  static constexpr std::size_t ring = SpanDensities::longest_span;

  void spell(Spelling::Letter own, const Tile& table) {
    const Wide d;
    const std::size_t now = count_;
    const Tile heads = heads_.tile();
    const double* const succession = spelling_.succession(kinds_[(now - 1) % ring], own.kind);
    std::array<const double*, ring> openings;
    for (std::size_t back = 0; back < table.rows; ++back)
      openings[back] = spelling_.opening(kinds_[(now - back) % ring], back + 1);
    const Tile out = in_registers(table);
    for (std::size_t at = 0; at < out.columns; at += hn::Lanes(d)) {
      const auto of = [&](const double* row) BAUM_KERNEL_LAMBDA { return hn::Load(d, row + at); };
      const auto before = hn::Add(of(total_.data()), of(succession));
      const auto tail = hn::Add(before, of(spelling_.letter(own, Spelling::last)));
      const auto total = hn::Add(before, of(spelling_.letter(own, Spelling::middle)));
      const auto unseen = of(spans_->unseen());
      hn::Store(total, d, &total_[at]);
      hn::Store(hn::Sub(hn::Add(unseen, of(spelling_.letter(own, Spelling::first))), total), d,
                &heads(now % ring, at));
      hn::Store(
          hn::Add(hn::Add(unseen, of(openings[0])), of(spelling_.letter(own, Spelling::alone))), d,
          &out(0, at));
      for (std::size_t back = 1; back < out.rows; ++back) {
        hn::Store(hn::Add(hn::Add(tail, of(openings[back])), of(&heads((now - back) % ring, 0))), d,
                  &out(back, at));
      }
    }
  }

  void look_up(const Tile& table) const {
    const Wide d;
    std::uint64_t hash = 0;
    for (std::size_t back = 0; back < table.rows; ++back) {
      hash = word::hashed(hash, letters_[(count_ - back) % ring]);
      const Spans::Slot slot = spans_->find(hash);
      if (slot.is_empty()) return;
      if (slot.counted() == 0 && !slot.is_listed()) continue;
      for (std::size_t at = 0; at < table.columns; at += hn::Lanes(d)) {
        hn::Store(slot.counted() > 0
                      ? hn::Load(d, spans_->counted(slot) + at)
                      : hn::Add(hn::Load(d, &table(back, at)), hn::Load(d, spans_->listed() + at)),
                  d, &table(back, at));
      }
    }
  }

  const Spelling& spelling_;
  std::shared_ptr<const Spans> spans_;
  std::size_t count_ = 0;
  std::array<char32_t, ring> letters_{};
  std::array<word::Kind, ring> kinds_{};
  Doubles total_;  ///< Of every character so far, as if it were in the middle of a word.
  Matrix heads_;   ///< For each recent character, its part as a word's first, less that total.
  Matrix table_;
};

SpanDensities::Scanner* new_word_scanner(const Spelling& spelling,
                                         const std::shared_ptr<const Spans>& spans,
                                         std::size_t longest) {
  return new WordScanner(spelling, spans, longest);
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(new_word_scanner);

std::unique_ptr<SpanDensities::Scanner> word::make_scanner(
    const Spelling& spelling, const std::shared_ptr<const Spans>& spans, std::size_t longest) {
  return std::unique_ptr<SpanDensities::Scanner>(
      HWY_DYNAMIC_DISPATCH(new_word_scanner)(spelling, spans, longest));
}

}  // namespace baum
#endif
