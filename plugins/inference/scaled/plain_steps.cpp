#include "plain_steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plain_steps.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

// Scaling by the previous step's total makes this one pass, and a power of two is exact: it takes
// only the total's exponent bits, with no division and no logarithm.
void absorb(const Tile& front_tile, const Tile& evidence_tile, const Tile& filtered_tile,
            double* powers, double* least_so_far) {
  const Tile front = in_registers(front_tile);
  const Tile evidence = in_registers(evidence_tile);
  const Tile filtered = in_registers(filtered_tile);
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
      total[v] = hn::Zero(G::d);
      least[v] = hn::LoadU(G::d, least_so_far + lane);
    }
    for (std::size_t state = 0; state < filtered.rows; ++state) {
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        const std::size_t lane = first + v * G::lanes;
        const auto predicted = hn::LoadU(G::d, &front(state, lane));
        const auto scaled = hn::Mul(hn::LoadU(G::d, &evidence(state, lane)), scale[v]);
        const auto weight = hn::Mul(predicted, scaled);
        hn::StoreU(scaled, G::d, &evidence(state, lane));
        hn::StoreU(weight, G::d, &filtered(state, lane));
        total[v] = hn::Add(total[v], weight);
        least[v] = hn::Min(least[v], predicted);
      }
    }
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      hn::StoreU(total[v], G::d, &front(filtered.rows, first + v * G::lanes));
      hn::StoreU(least[v], G::d, least_so_far + first + v * G::lanes);
    }
  });
}

void weigh(const Tile& backward_tile, const Tile& forward_tile, const Tile& evidence_tile,
           const Tile& entering_tile) {
  const Tile backward = in_registers(backward_tile);
  const Tile forward = in_registers(forward_tile);
  const Tile evidence = in_registers(evidence_tile);
  const Tile entering = in_registers(entering_tile);
  for_each_group<4>(backward.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    for (std::size_t state = 0; state < backward.rows; ++state) {
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        const std::size_t lane = first + v * G::lanes;
        const auto ahead = hn::LoadU(G::d, &backward(state, lane));
        hn::StoreU(hn::Mul(ahead, hn::LoadU(G::d, &evidence(state, lane))), G::d,
                   &entering(state, lane));
        hn::StoreU(hn::Mul(ahead, hn::LoadU(G::d, &forward(state, lane))), G::d,
                   &backward(state, lane));
      }
    }
  });
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(absorb);
HWY_EXPORT(weigh);

void scaled::absorb(const Tile& front, const Tile& evidence, const Tile& filtered, double* powers,
                    double* least) {
  HWY_DYNAMIC_DISPATCH(absorb)(front, evidence, filtered, powers, least);
}

void scaled::weigh(const Tile& backward, const Tile& forward, const Tile& evidence,
                   const Tile& entering) {
  HWY_DYNAMIC_DISPATCH(weigh)(backward, forward, evidence, entering);
}

}  // namespace baum
#endif
