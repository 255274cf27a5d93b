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
void dense_best_predecessors(const ConstTile& scores, const ConstTile& log_into, State* states) {
  for_each_vector(scores.columns, [&](auto d, std::size_t first) BAUM_KERNEL_LAMBDA {
    const hn::Rebind<State, decltype(d)> narrow;
    const hn::RebindToSigned<decltype(d)> wide;
    const auto row_starts =
        hn::PromoteTo(wide, hn::Mul(hn::LoadU(narrow, states + first),
                                    hn::Set(narrow, static_cast<State>(log_into.stride))));
    auto best = hn::Set(d, log_zero);
    auto best_from = hn::Zero(d);
    auto candidate = hn::Zero(d);
    for (std::size_t from = 0; from < scores.rows; ++from) {
      const auto score = hn::Add(hn::LoadU(d, &scores(from, first)),
                                 hn::GatherIndex(d, log_into.data + from, row_starts));
      best_from = hn::IfThenElse(hn::Gt(score, best), candidate, best_from);
      best = hn::Max(best, score);
      candidate = hn::Add(candidate, hn::Set(d, 1.0));
    }
    hn::StoreU(hn::DemoteTo(narrow, best_from), narrow, states + first);
  });
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(dense_best_predecessors);

void dense::best_predecessors(const ConstTile& scores, const ConstTile& log_into,
                              std::span<State> states) {
  HWY_DYNAMIC_DISPATCH(dense_best_predecessors)(scores, log_into, states.data());
}

}  // namespace baum
#endif
