#include "rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "rows.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

void beam_follow_row(double score, const double* log_weights, double place, std::span<double> best,
                     double* from) {
  for_each_vector(best.size(), [&](auto d, std::size_t to) BAUM_KERNEL_LAMBDA {
    const auto before = hn::LoadU(d, &best[to]);
    const auto own = hn::Add(hn::Set(d, score), hn::LoadU(d, log_weights + to));
    hn::StoreU(hn::Max(own, before), d, &best[to]);
    hn::StoreU(hn::IfThenElse(hn::Gt(own, before), hn::Set(d, place), hn::LoadU(d, from + to)), d,
               from + to);
  });
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(beam_follow_row);

void beam::follow_row(double score, const double* log_weights, double place, std::span<double> best,
                      double* from) {
  HWY_DYNAMIC_DISPATCH(beam_follow_row)(score, log_weights, place, best, from);
}

}  // namespace baum
#endif
