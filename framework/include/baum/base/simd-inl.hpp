// Helpers for kernels written with Highway. Include this after <hwy/highway.h>. Like Highway's own
// "-inl" headers it is compiled once per instruction set, so its guard toggles.

#if defined(BAUM_BASE_SIMD_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef BAUM_BASE_SIMD_INL_HPP
#undef BAUM_BASE_SIMD_INL_HPP
#else
#define BAUM_BASE_SIMD_INL_HPP
#endif

#include <hwy/highway.h>

#include "baum/base/matrix.hpp"

/// Marks a lambda as part of the kernel around it.
#define BAUM_KERNEL_LAMBDA HWY_ATTR __attribute__((always_inline))
/// Unrolls a loop over an array of vectors, so that the array lives in registers.
#define BAUM_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::ScalableTag<double>;
using Single = hn::CappedTag<double, 1>;

/// A run of `count` vectors of the type that `D` names.
template <typename D, std::size_t vectors>
struct Group {
  static constexpr std::size_t count = vectors;
  static constexpr std::size_t lanes = hn::MaxLanes(D());
  static constexpr D d{};
  using Vector = hn::Vec<D>;
};

/// Covers the values from `first` to `size` with calls of `body(group, first)`: groups of `most`
/// vectors, then of half as many and so on, then single values. One body serves all of them.
template <std::size_t most, typename Body>
HWY_INLINE void for_each_group(std::size_t size, const Body& body, std::size_t first = 0) {
  constexpr std::size_t width = most * hn::MaxLanes(Wide());
  for (; first + width <= size; first += width) body(Group<Wide, most>(), first);
  if constexpr (most > 1) {
    for_each_group<most / 2>(size, body, first);
  } else {
    for (; first < size; ++first) body(Group<Single, 1>(), first);
  }
}

/// As `for_each_group`, one vector at a time: calls `body(d, first)` with a Highway tag.
template <typename Body>
HWY_INLINE void for_each_vector(std::size_t size, const Body& body) {
  for_each_group<1>(
      size, [&](auto group, std::size_t first) BAUM_KERNEL_LAMBDA { body(group.d, first); });
}

/// A vector store may alias anything, so a tile held by reference would be read again after each.
template <typename Value>
HWY_INLINE TileOf<Value> in_registers(const TileOf<Value>& tile) {
  return {tile.data, tile.rows, tile.columns, tile.stride};
}

template <typename D>
HWY_INLINE double sum_of_lanes(D d, hn::Vec<D> vector) {
  return hn::GetLane(hn::SumOfLanes(d, vector));
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
