#include "steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "steps.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

// Scaling by the previous step's total makes this one pass, and a power of two is exact: it takes
// only the total's exponent bits, with no division and no logarithm.
void absorb(const Tile& weights_tile, const ConstTile& evidence_tile, double* scales,
            scaled::Running& running) {
  const Tile weights = in_registers(weights_tile);
  const ConstTile evidence = in_registers(evidence_tile);
  constexpr int mantissa_bits = 52;
  constexpr std::int64_t bias = 1023;
  for_each_group<4>(weights.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    const hn::RebindToSigned<std::remove_const_t<decltype(G::d)>> bits;
    const hn::RebindToUnsigned<std::remove_const_t<decltype(G::d)>> unsigned_bits;
    typename G::Vector scale[G::count];
    typename G::Vector total[G::count];
    typename G::Vector least[G::count];
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      const std::size_t lane = first + v * G::lanes;
      const auto previous = hn::BitCast(unsigned_bits, hn::LoadU(G::d, &running.totals[lane]));
      const auto exponent =
          hn::Sub(hn::BitCast(bits, hn::ShiftRight<mantissa_bits>(previous)), hn::Set(bits, bias));
      std::int64_t* const divided = &running.exponents[lane];
      hn::StoreU(hn::Add(hn::LoadU(bits, divided), exponent), bits, divided);
      scale[v] =
          hn::BitCast(G::d, hn::ShiftLeft<mantissa_bits>(hn::Sub(hn::Set(bits, bias), exponent)));
      hn::StoreU(scale[v], G::d, scales + lane);
      total[v] = hn::Zero(G::d);
      least[v] = hn::LoadU(G::d, &running.least[lane]);
    }
    for (std::size_t state = 0; state < weights.rows; ++state) {
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        const std::size_t lane = first + v * G::lanes;
        const auto predicted = hn::LoadU(G::d, &weights(state, lane));
        const auto filtered =
            hn::Mul(hn::Mul(predicted, scale[v]), hn::LoadU(G::d, &evidence(state, lane)));
        hn::StoreU(filtered, G::d, &weights(state, lane));
        total[v] = hn::Add(total[v], filtered);
        least[v] = hn::Min(least[v], predicted);
      }
    }
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      hn::StoreU(total[v], G::d, &running.totals[first + v * G::lanes]);
      hn::StoreU(least[v], G::d, &running.least[first + v * G::lanes]);
    }
  });
}

void absorb_bound(const Tile& lost_tile, const ConstTile& evidence_tile, const double* scales,
                  scaled::Running& running) {
  const Tile lost = in_registers(lost_tile);
  const ConstTile evidence = in_registers(evidence_tile);
  for_each_vector(lost.columns, [&](auto d, std::size_t lane) BAUM_KERNEL_LAMBDA {
    const auto slack = hn::Set(d, scaled::underflow_bound);
    const auto scale = hn::LoadU(d, scales + lane);
    auto total = hn::Zero(d);
    for (std::size_t state = 0; state < lost.rows; ++state) {
      const auto predicted = hn::Mul(hn::Add(hn::LoadU(d, &lost(state, lane)), slack), scale);
      const auto bound = hn::MulAdd(predicted, hn::LoadU(d, &evidence(state, lane)), slack);
      hn::StoreU(bound, d, &lost(state, lane));
      total = hn::Add(total, bound);
    }
    const auto limit =
        hn::Mul(hn::LoadU(d, &running.totals[lane]), hn::Set(d, scaled::tolerable_loss));
    double* const is_bounded = &running.is_bounded[lane];
    hn::StoreU(hn::IfThenElseZero(hn::Le(total, limit), hn::LoadU(d, is_bounded)), d, is_bounded);
  });
}

void weigh(const ConstTile& backward_tile, const ConstTile& evidence_tile, const double* scales,
           const Tile& out_tile) {
  const ConstTile backward = in_registers(backward_tile);
  const ConstTile evidence = in_registers(evidence_tile);
  const Tile out = in_registers(out_tile);
  for_each_group<8>(out.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    for (std::size_t state = 0; state < out.rows; ++state) {
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        const std::size_t lane = first + v * G::lanes;
        // In this order: backward times scale alone could overflow.
        const auto ahead = hn::Mul(hn::LoadU(G::d, &backward(state, lane)),
                                   hn::LoadU(G::d, &evidence(state, lane)));
        hn::StoreU(hn::Mul(ahead, hn::LoadU(G::d, scales + lane)), G::d, &out(state, lane));
      }
    }
  });
}

void multiply_entries(Tile table, ConstTile factors) {
  for (std::size_t row = 0; row < table.rows; ++row) {
    for_each_vector(table.columns, [&](auto d, std::size_t n) BAUM_KERNEL_LAMBDA {
      hn::StoreU(hn::Mul(hn::LoadU(d, &table(row, n)), hn::LoadU(d, &factors(row, n))), d,
                 &table(row, n));
    });
  }
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(absorb);
HWY_EXPORT(absorb_bound);
HWY_EXPORT(weigh);
HWY_EXPORT(multiply_entries);

void scaled::absorb(const Tile& weights, const ConstTile& evidence, double* scales,
                    Running& running) {
  HWY_DYNAMIC_DISPATCH(absorb)(weights, evidence, scales, running);
}

void scaled::absorb_bound(const Tile& lost, const ConstTile& evidence, const double* scales,
                          Running& running) {
  HWY_DYNAMIC_DISPATCH(absorb_bound)(lost, evidence, scales, running);
}

void scaled::weigh(const ConstTile& backward, const ConstTile& evidence, const double* scales,
                   const Tile& out) {
  HWY_DYNAMIC_DISPATCH(weigh)(backward, evidence, scales, out);
}

void scaled::multiply_entries(Tile table, ConstTile factors) {
  HWY_DYNAMIC_DISPATCH(multiply_entries)(table, factors);
}

}  // namespace baum
#endif
