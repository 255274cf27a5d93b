// Helpers for kernels written with Highway. Include this after <hwy/highway.h>. Like Highway's own
// "-inl" headers it is compiled once per instruction set, so its guard toggles.

#if defined(BAUM_BASE_SIMD_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef BAUM_BASE_SIMD_INL_HPP
#undef BAUM_BASE_SIMD_INL_HPP
#else
#define BAUM_BASE_SIMD_INL_HPP
#endif

#include <hwy/highway.h>

#include <cmath>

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

/// 2 to the power of each of `exponents`, which are whole and at most 1023. Below -1022 it is 0.
template <typename D>
HWY_INLINE hn::Vec<D> power_of_two(D d, hn::Vec<D> exponents) {
  // Adding 2^52 leaves a whole number in the lowest bits, from where it moves to the exponent.
  const auto biased = hn::Add(hn::Max(exponents, hn::Set(d, -1023.0)), hn::Set(d, 0x1p52 + 1023));
  return hn::BitCast(d, hn::ShiftLeft<52>(hn::BitCast(hn::RebindToUnsigned<D>(), biased)));
}

/// The exponent of each of `values`, which are not negative: -1023 for 0.
template <typename D>
HWY_INLINE hn::Vec<D> exponent_of(D d, hn::Vec<D> values) {
  const auto biased = hn::ShiftRight<52>(hn::BitCast(hn::RebindToUnsigned<D>(), values));
  return hn::Sub(hn::Or(hn::BitCast(d, biased), hn::Set(d, 0x1p52)), hn::Set(d, 0x1p52 + 1023));
}

/// 2 to the power of minus `exponent_of(values)`, for values below 2^1023.
template <typename D>
HWY_INLINE hn::Vec<D> undoing_exponent(D d, hn::Vec<D> values) {
  const hn::RebindToUnsigned<D> bits;
  const auto exponent =
      hn::And(hn::BitCast(bits, values), hn::Set(bits, std::uint64_t{0x7ff} << 52));
  return hn::BitCast(d, hn::Sub(hn::Set(bits, std::uint64_t{2046} << 52), exponent));
}

template <typename G>
HWY_INLINE void find_plain_best_sums(const Tile& predicted, const Tile& evidence, std::size_t first,
                                     typename G::Vector (&best)[G::count]) {
  BAUM_UNROLL for (auto& top : best) top = hn::Set(G::d, std::numeric_limits<double>::lowest());
  for (std::size_t state = 0; state < evidence.rows; ++state) {
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      const std::size_t lane = first + v * G::lanes;
      best[v] = hn::Max(best[v], hn::Add(hn::LoadU(G::d, &predicted(state, lane)),
                                         hn::LoadU(G::d, &evidence(state, lane))));
    }
  }
}

/// For each of some lanes from `first` on, the best sum of a predicted weight and its evidence, as
/// logarithms; the lowest double if none is possible. Outliers are first set aside, into `totals`.
template <typename G>
HWY_INLINE void find_best_sums(const Tile& predicted, const Tile& evidence, std::size_t first,
                               double* totals, typename G::Vector (&best)[G::count]) {
  find_plain_best_sums<G>(predicted, evidence, first, best);
  auto furthest = hn::Abs(best[0]);
  BAUM_UNROLL for (std::size_t v = 1; v < G::count; ++v) furthest =
      hn::Max(furthest, hn::Abs(best[v]));
  if (HWY_LIKELY(hn::AllTrue(G::d, hn::Le(furthest, hn::Set(G::d, outlying_log))))) return;
  double tops[G::count * G::lanes];
  BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v)
      hn::StoreU(best[v], G::d, tops + v * G::lanes);
  for (std::size_t lane = first; const double top : tops) {
    if (std::abs(top) > outlying_log && top > std::numeric_limits<double>::lowest())
      totals[lane] += set_aside_outlier(predicted.slice(lane, 1), evidence.slice(lane, 1));
    ++lane;
  }
  find_plain_best_sums<G>(predicted, evidence, first, best);
}

/// Deals the values of `size` vectors out among them in turn, which transposes a square. Parting
/// even from odd lanes, over and over, does so for any power of two.
template <typename D, std::size_t size>
HWY_INLINE void deal_out([[maybe_unused]] D d, [[maybe_unused]] hn::Vec<D> (&square)[size]) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (size > 1) {
    BAUM_UNROLL for (std::size_t round = 1; round < size; round *= 2) {
      hn::Vec<D> parted[size];
      BAUM_UNROLL for (std::size_t v = 0; v < size / 2; ++v) {
        parted[v] = hn::ConcatEven(d, square[2 * v + 1], square[2 * v]);
        parted[size / 2 + v] = hn::ConcatOdd(d, square[2 * v + 1], square[2 * v]);
      }
      BAUM_UNROLL for (std::size_t v = 0; v < size; ++v) square[v] = parted[v];
    }
  }
#endif
}

struct Area {
  std::size_t top;
  std::size_t bottom;
  std::size_t left;
  std::size_t right;
};

/// Covers an area with squares as large as fit, through calls of `body(d, top, left)`. With
/// `may_overlap`, a last square that steps back takes the place of several smaller ones.
template <typename Value, bool may_overlap = false,
          std::size_t size = hn::MaxLanes(hn::ScalableTag<Value>()), typename Body>
void for_each_square(const Area& area, const Body& given_body) {
  const Body body = given_body;  // a copy stays in registers
  const auto reach = [](std::size_t first, std::size_t end) {
    const std::size_t rest = (end - first) % size;
    return may_overlap && end - first > size && rest > 1 ? end : end - rest;
  };
  const std::size_t bottom = reach(area.top, area.bottom);
  const std::size_t right = reach(area.left, area.right);
  for (std::size_t top = area.top, first = area.left; top < bottom && first < right; top += size) {
    for (std::size_t left = first; left < right; left += size)
      body(hn::CappedTag<Value, size>(), std::min(top, bottom - size),
           std::min(left, right - size));
  }
  if constexpr (size > 1) {
    for (const Area& rest : {Area{area.top, bottom, right, area.right},
                             Area{bottom, area.bottom, area.left, area.right}}) {
      if (rest.top < rest.bottom && rest.left < rest.right)
        for_each_square<Value, may_overlap, size / 2>(rest, body);
    }
  }
}

/// out[c * stride + r] = row(r)[c], where the rows may be of a narrower type.
template <typename Value, typename Row>
HWY_INLINE void transpose_rows(std::size_t rows, std::size_t columns, const Row& row, Value* out,
                               std::size_t stride) {
  using Stored = std::remove_cvref_t<decltype(*row(0))>;
  for_each_square<Value, true>(
      {0, rows, 0, columns},
      [=]<typename D>(D d, std::size_t top, std::size_t left) BAUM_KERNEL_LAMBDA {
        constexpr std::size_t size = hn::MaxLanes(D());
        hn::Vec<D> square[size];
        BAUM_UNROLL for (std::size_t v = 0; v < size; ++v) {
          const auto stored = hn::LoadU(hn::Rebind<Stored, D>(), row(top + v) + left);
          if constexpr (std::is_same_v<Stored, Value>) {
            square[v] = stored;
          } else {
            square[v] = hn::PromoteTo(d, stored);
          }
        }
        deal_out(d, square);
        BAUM_UNROLL for (std::size_t v = 0; v < size; ++v) {
          hn::StoreU(square[v], d, out + (left + v) * stride + top);
        }
      });
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
