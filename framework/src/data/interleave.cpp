#include "data/interleave.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/interleave.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

/// A column whose values are adjacent: its sequences are the rows of a table to be transposed.
template <typename Stored, typename Value>
void interleave_adjacent(const Stored* values, const Stretch& stretch, Value* out) {
  const std::size_t width = stretch.lanes.size();
  if (width == 1) {
    const Stored* const own = values + stretch.lanes[0].first;
    std::copy(own + stretch.first, own + stretch.end, out);
    return;
  }
  constexpr std::size_t together = hn::MaxLanes(hn::ScalableTag<Value>());
  for (std::size_t left = 0; left < width; left += together) {
    const auto lanes = stretch.lanes.subspan(left, std::min(together, width - left));
    const std::size_t shared = std::clamp(lanes.back().length, stretch.first, stretch.end);
    transpose_rows<Value>(
        lanes.size(), shared - stretch.first,
        [&](std::size_t lane) { return values + lanes[lane].first + stretch.first; }, out + left,
        width);
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      const Sequence own = lanes[lane];
      // Too many lanes run side by side for the processor to foresee what they will read.
      for (std::size_t step = stretch.first; step < stretch.end; step += 64 / sizeof(Stored))
        __builtin_prefetch(values + own.first + step + stretch.ahead);
      for (std::size_t step = shared; step < stretch.end; ++step) {
        out[(step - stretch.first) * width + left + lane] =
            +values[own.first + std::min(step, own.length - 1)];
      }
    }
  }
}

void interleave_symbols(const Symbols& symbols, const Stretch& stretch, Symbol* out) {
  symbols.visit([&](auto values) { interleave_adjacent(values.data(), stretch, out); });
}

void interleave_numbers(const Numbers& numbers, const Stretch& stretch, const Tile& out) {
  if (numbers.stride == 1) return interleave_adjacent(numbers.data, stretch, out.data);
  // The table's rows are first listed in the order wanted, and then transposed.
  constexpr std::size_t listed = 256;
  const double* rows[listed];
  const std::ptrdiff_t ahead = stretch.ahead * static_cast<std::ptrdiff_t>(numbers.stride);
  std::size_t step = stretch.first;
  std::size_t lane = 0;
  for (std::size_t first = 0; first < out.columns; first += listed) {
    const std::size_t count = std::min(listed, out.columns - first);
    for (std::size_t n = 0; n < count; ++n) {
      const Sequence& own = stretch.lanes[lane];
      rows[n] = numbers.data + (own.first + std::min(step, own.length - 1)) * numbers.stride;
      for (std::size_t at = 0; at < out.rows; at += widest_vector)
        __builtin_prefetch(rows[n] + ahead + at);
      if (++lane < stretch.lanes.size()) continue;
      lane = 0;
      ++step;
    }
    transpose_rows<double>(
        count, out.rows, [&](std::size_t n) { return rows[n]; }, out.data + first, out.stride);
  }
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(interleave_symbols);
HWY_EXPORT(interleave_numbers);

void interleave(const Symbols& symbols, const Stretch& stretch, Symbol* out) {
  HWY_DYNAMIC_DISPATCH(interleave_symbols)(symbols, stretch, out);
}

void interleave(const Numbers& numbers, const Stretch& stretch, const Tile& out) {
  HWY_DYNAMIC_DISPATCH(interleave_numbers)(numbers, stretch, out);
}

}  // namespace baum
#endif
