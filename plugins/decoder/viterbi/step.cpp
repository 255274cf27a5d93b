#include "step.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "step.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

template <typename G>
HWY_INLINE void absorb_group(const Tile predicted, const Tile scores, std::size_t first,
                             double* totals) {
  typename G::Vector best[G::count];
  find_best_sums<G>(predicted, scores, first, totals, best);
  BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
    double* const total = totals + first + v * G::lanes;
    hn::StoreU(hn::Add(hn::LoadU(G::d, total), best[v]), G::d, total);
  }
  for (std::size_t state = 0; state < scores.rows; ++state) {
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      const std::size_t lane = first + v * G::lanes;
      const auto score =
          hn::Add(hn::LoadU(G::d, &predicted(state, lane)), hn::LoadU(G::d, &scores(state, lane)));
      hn::StoreU(hn::Sub(score, best[v]), G::d, &scores(state, lane));
    }
  }
}

void viterbi_absorb(const Tile& predicted, const Tile& scores, double* totals) {
  for_each_group<4>(scores.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    absorb_group<G>(in_registers(predicted), in_registers(scores), first, totals);
  });
}

void viterbi_by_edges(const EdgeTable& edges, const Tile& predicted_tile, const Tile& first_scores,
                      std::size_t steps, double* totals) {
  const Tile predicted = in_registers(predicted_tile);
  for_each_group<4>(predicted.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    Tile scores = in_registers(first_scores);
    for (std::size_t step = 0; step < steps; ++step, scores.data += scores.columns) {
      absorb_group<G>(predicted, scores, first, totals);
      for (std::size_t state = 0; state < scores.rows; ++state) {
        typename G::Vector best[G::count];
        BAUM_UNROLL for (auto& top : best) top = hn::Set(G::d, log_zero);
        for (const EdgeTable::Incoming& edge : edges.into(state)) {
          BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
            const auto score = hn::LoadU(G::d, &scores(edge.from, first + v * G::lanes));
            best[v] = hn::Max(best[v], hn::Add(score, hn::Set(G::d, edge.log_weight)));
          }
        }
        BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
          hn::StoreU(best[v], G::d, &predicted(state, first + v * G::lanes));
        }
      }
    }
  });
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(viterbi_absorb);
HWY_EXPORT(viterbi_by_edges);

void viterbi::absorb(const Tile& predicted, const Tile& scores, double* totals) {
  HWY_DYNAMIC_DISPATCH(viterbi_absorb)(predicted, scores, totals);
}

void viterbi::advance_by_edges(const EdgeTable& edges, const Tile& predicted, const Tile& scores,
                               std::size_t steps, double* totals) {
  HWY_DYNAMIC_DISPATCH(viterbi_by_edges)(edges, predicted, scores, steps, totals);
}

}  // namespace baum
#endif
