#include "step.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "step.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

void viterbi_absorb(const Tile& scores_tile, const ConstTile& log_evidence_tile, double* totals) {
  const Tile scores = in_registers(scores_tile);
  const ConstTile log_evidence = in_registers(log_evidence_tile);
  for_each_group<8>(scores.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    const auto score_at = [&](std::size_t state, std::size_t v) BAUM_KERNEL_LAMBDA {
      return hn::Add(hn::LoadU(G::d, &scores(state, first + v * G::lanes)),
                     hn::LoadU(G::d, &log_evidence(state, first + v * G::lanes)));
    };
    typename G::Vector best[G::count];
    BAUM_UNROLL for (auto& top : best) top = hn::Set(G::d, log_zero);
    for (std::size_t state = 0; state < scores.rows; ++state) {
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        best[v] = hn::Max(best[v], score_at(state, v));
      }
    }
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      double* const total = totals + first + v * G::lanes;
      hn::StoreU(hn::Add(hn::LoadU(G::d, total), best[v]), G::d, total);
      best[v] = hn::Max(best[v], hn::Set(G::d, std::numeric_limits<double>::lowest()));
    }
    for (std::size_t state = 0; state < scores.rows; ++state) {
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        hn::StoreU(hn::Sub(score_at(state, v), best[v]), G::d,
                   &scores(state, first + v * G::lanes));
      }
    }
  });
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(viterbi_absorb);

void viterbi::absorb(const Tile& scores, const ConstTile& log_evidence, double* totals) {
  HWY_DYNAMIC_DISPATCH(viterbi_absorb)(scores, log_evidence, totals);
}

}  // namespace baum
#endif
