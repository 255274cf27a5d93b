#include "baum/model/moments.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/moments.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

/// Some observations from `first` to `last`, seen from one state.
struct Stretch {
  const double* weights;
  std::size_t first;
  std::size_t last;
};

/// One column. Without missing values all columns share one total weight, which the caller adds.
template <bool has_missing, std::size_t count, typename D>
HWY_INLINE void add_column(D d, const Stretch& stretch, const double* values, double centre,
                           double* sums) {
  if (stretch.first == stretch.last) return;
  hn::Vec<D> totals[moments_size * count];
  BAUM_UNROLL for (auto& total : totals) total = hn::Zero(d);
  for (std::size_t n = stretch.first; n < stretch.last; n += count * hn::Lanes(d)) {
    BAUM_UNROLL for (std::size_t v = 0; v < count; ++v) {
      auto gap = hn::Sub(hn::LoadU(d, values + n + v * hn::Lanes(d)), hn::Set(d, centre));
      const auto weight = hn::LoadU(d, stretch.weights + n + v * hn::Lanes(d));
      if constexpr (has_missing) {
        const auto present = hn::Eq(gap, gap);
        gap = hn::IfThenElseZero(present, gap);
        totals[v] = hn::Add(totals[v], hn::IfThenElseZero(present, weight));
      }
      const auto weighted = hn::Mul(weight, gap);
      totals[count + v] = hn::Add(totals[count + v], weighted);
      totals[2 * count + v] = hn::MulAdd(weighted, gap, totals[2 * count + v]);
    }
  }
  BAUM_UNROLL for (std::size_t moment = has_missing ? 0 : 1; moment < moments_size; ++moment) {
    auto total = totals[moment * count];
    BAUM_UNROLL for (std::size_t v = 1; v < count; ++v) total =
        hn::Add(total, totals[moment * count + v]);
    sums[moment] += sum_of_lanes(d, total);
  }
}

template <std::size_t count, typename D>
HWY_INLINE void add_state(D d, const Stretch& stretch, const Block& observations,
                          const double* centres, double* sums) {
  auto weights = hn::Zero(d);
  for (std::size_t n = stretch.first; n < stretch.last; n += hn::Lanes(d)) {
    weights = hn::Add(weights, hn::LoadU(d, stretch.weights + n));
  }
  const double weight = sum_of_lanes(d, weights);
  for (std::size_t column = 0; column < observations.width(); ++column, sums += moments_size) {
    const double* const values = observations.reals(column).data();
    if (observations.may_be_missing(column)) {
      add_column<true, count>(d, stretch, values, centres[column], sums);
    } else {
      add_column<false, count>(d, stretch, values, centres[column], sums);
      sums[0] += weight;
    }
  }
}

void add_moments(const Block& observations, ConstTile weights, ConstTile centres, double* sums) {
  constexpr std::size_t count = 4;
  const std::size_t size = observations.size();
  const std::size_t whole = size - size % (count * hn::Lanes(Wide()));
  for (std::size_t state = 0; state < weights.rows; ++state) {
    const double* const row = weights.row(state).data();
    double* const own = sums + state * observations.width() * moments_size;
    add_state<count>(Wide(), {row, 0, whole}, observations, centres.row(state).data(), own);
    if (whole == size) continue;
    add_state<1>(Single(), {row, whole, size}, observations, centres.row(state).data(), own);
  }
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(add_moments);

void add_moments(const Block& observations, ConstTile weights, ConstTile centres,
                 std::span<double> sums) {
  HWY_DYNAMIC_DISPATCH(add_moments)(observations, weights, centres, sums.data());
}

}  // namespace baum
#endif
