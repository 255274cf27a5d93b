#include "plain_steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plain_steps.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

/// Tables that are kept outgrow the near caches, and lie in too many rows for the processor to
/// foresee.
template <typename G>
HWY_INLINE void prefetch(const double* evidence, const double* forward) {
  BAUM_UNROLL for (std::size_t at = 0; at < G::count * G::lanes; at += widest_vector) {
    __builtin_prefetch(evidence + at);
    __builtin_prefetch(forward + at);
  }
}

// Scaling by the previous step's total makes this one pass, and a power of two is exact: it takes
// only the total's exponent bits, with no division and no logarithm.
void absorb(const Tile& front_tile, const scaled::PlainStep& step, double* powers,
            double* least_so_far) {
  const Tile front = in_registers(front_tile);
  const Tile evidence = in_registers(step.evidence);
  const Tile filtered = in_registers(step.forward);
  double* const scales = step.scales;
  const std::ptrdiff_t ahead = step.ahead;
  for_each_group<4>(front.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    typename G::Vector scale[G::count];
    typename G::Vector total[G::count];
    typename G::Vector least[G::count];
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      const std::size_t lane = first + v * G::lanes;
      const auto previous = hn::LoadU(G::d, &front(filtered.rows, lane));
      hn::StoreU(hn::Add(hn::LoadU(G::d, powers + lane), exponent_of(G::d, previous)), G::d,
                 powers + lane);
      scale[v] = undoing_exponent(G::d, previous);
      hn::StoreU(scale[v], G::d, scales + lane);
      total[v] = hn::Zero(G::d);
      least[v] = hn::LoadU(G::d, least_so_far + lane);
    }
    for (std::size_t state = 0; state < filtered.rows; ++state) {
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        const std::size_t lane = first + v * G::lanes;
        const auto predicted = hn::LoadU(G::d, &front(state, lane));
        const auto weight =
            hn::Mul(hn::Mul(predicted, scale[v]), hn::LoadU(G::d, &evidence(state, lane)));
        hn::StoreU(weight, G::d, &filtered(state, lane));
        total[v] = hn::Add(total[v], weight);
        least[v] = hn::Min(least[v], predicted);
      }
      if (ahead != 0) prefetch<G>(&evidence(state, first) + ahead, &filtered(state, first) + ahead);
    }
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      hn::StoreU(total[v], G::d, &front(filtered.rows, first + v * G::lanes));
      hn::StoreU(least[v], G::d, least_so_far + first + v * G::lanes);
    }
  });
}

void weigh(const Tile& backward_tile, const scaled::PlainStep& step, const Tile& entering_tile) {
  const Tile backward = in_registers(backward_tile);
  const Tile forward = in_registers(step.forward);
  const Tile evidence = in_registers(step.evidence);
  const Tile entering = in_registers(entering_tile);
  const std::ptrdiff_t ahead = step.ahead;
  for_each_group<4>(backward.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    typename G::Vector scale[G::count];
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) scale[v] =
        hn::LoadU(G::d, step.scales + first + v * G::lanes);
    for (std::size_t state = 0; state < backward.rows; ++state) {
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        const std::size_t lane = first + v * G::lanes;
        const auto later = hn::LoadU(G::d, &backward(state, lane));
        // In this order: backward times scale alone could overflow.
        const auto seen = hn::Mul(later, hn::LoadU(G::d, &evidence(state, lane)));
        hn::StoreU(hn::Mul(seen, scale[v]), G::d, &entering(state, lane));
        hn::StoreU(hn::Mul(later, hn::LoadU(G::d, &forward(state, lane))), G::d,
                   &backward(state, lane));
      }
      if (ahead != 0) prefetch<G>(&evidence(state, first) + ahead, &forward(state, first) + ahead);
    }
  });
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(absorb);
HWY_EXPORT(weigh);

void scaled::absorb(const Tile& front, const PlainStep& step, double* powers, double* least) {
  HWY_DYNAMIC_DISPATCH(absorb)(front, step, powers, least);
}

void scaled::weigh(const Tile& backward, const PlainStep& step, const Tile& entering) {
  HWY_DYNAMIC_DISPATCH(weigh)(backward, step, entering);
}

}  // namespace baum
#endif
