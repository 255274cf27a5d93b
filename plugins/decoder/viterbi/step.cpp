#include "step.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "step.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

/// Scores may stray this far from 0 before the best is set aside.
constexpr double slack = 32;

template <typename G>
HWY_INLINE void absorb_group(const Tile predicted, const Tile scores, std::size_t first,
                             double* totals) {
  const auto at = [&](const Tile& tile, std::size_t state, std::size_t v)
                      BAUM_KERNEL_LAMBDA { return &tile(state, first + v * G::lanes); };
  const auto score_at = [&](std::size_t state, std::size_t v) BAUM_KERNEL_LAMBDA {
    return hn::Add(hn::LoadU(G::d, at(predicted, state, v)), hn::LoadU(G::d, at(scores, state, v)));
  };
  // One lane would wait for its best score at every step. Behind a branch it seldom has to.
  constexpr bool is_alone = G::count * G::lanes == 1;
  typename G::Vector best[G::count];
  // A finite best keeps an impossible lane from turning into NaN.
  BAUM_UNROLL for (auto& top : best) top = hn::Set(G::d, std::numeric_limits<double>::lowest());
  for (std::size_t state = 0; state < scores.rows; ++state) {
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      const auto score = score_at(state, v);
      best[v] = hn::Max(best[v], score);
      if constexpr (is_alone) hn::StoreU(score, G::d, at(scores, state, v));
    }
  }
  if (is_alone && std::abs(hn::GetLane(best[0])) <= slack) return;
  BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
    double* const total = totals + first + v * G::lanes;
    best[v] = hn::IfThenElseZero(hn::Gt(hn::Abs(best[v]), hn::Set(G::d, slack)), best[v]);
    hn::StoreU(hn::Add(hn::LoadU(G::d, total), best[v]), G::d, total);
  }
  for (std::size_t state = 0; state < scores.rows; ++state) {
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      const auto score = is_alone ? hn::LoadU(G::d, at(scores, state, v)) : score_at(state, v);
      hn::StoreU(hn::Sub(score, best[v]), G::d, at(scores, state, v));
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
