#include "trace_back.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trace_back.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

// Finding the one predecessor that the path needs here is K times cheaper than recording all K
// of them on the way forward.
void dense_best_predecessors(const ConstTile& scores, const ConstTile& log_weights, State* states) {
  for_each_group<4>(scores.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    typename G::Vector best[G::count];
    typename G::Vector best_from[G::count];
    BAUM_UNROLL for (auto& top : best) top = hn::Set(G::d, log_zero);
    BAUM_UNROLL for (auto& from : best_from) from = hn::Zero(G::d);
    auto candidate = hn::Zero(G::d);
    for (std::size_t from = 0; from < scores.rows; ++from) {
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        const std::size_t lane = first + v * G::lanes;
        const auto score = hn::Add(hn::LoadU(G::d, &scores(from, lane)),
                                   hn::LoadU(G::d, &log_weights(from, lane)));
        best_from[v] = hn::IfThenElse(hn::Gt(score, best[v]), candidate, best_from[v]);
        best[v] = hn::Max(best[v], score);
      }
      candidate = hn::Add(candidate, hn::Set(G::d, 1.0));
    }
    const hn::Rebind<State, std::remove_const_t<decltype(G::d)>> narrow;
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      hn::StoreU(hn::DemoteTo(narrow, best_from[v]), narrow, states + first + v * G::lanes);
    }
  });
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(dense_best_predecessors);

void dense::best_predecessors(const ConstTile& scores, const ConstTile& log_weights,
                              std::span<State> states) {
  HWY_DYNAMIC_DISPATCH(dense_best_predecessors)(scores, log_weights, states.data());
}

}  // namespace baum
#endif
