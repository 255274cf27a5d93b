#include "densities.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "densities.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

// A group of observations stays in registers while all the columns are added to it.
void gaussian_log_densities(const gaussian::Terms& terms, const Block& observations, Tile out) {
  for (std::size_t state = 0; state < out.rows; ++state) {
    double constant = 0;
    for (std::size_t column = 0; column < observations.width(); ++column) {
      if (!observations.may_be_missing(column)) constant += terms.constants(state, column);
    }
    for_each_group<8>(out.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
      typename G::Vector totals[G::count];
      BAUM_UNROLL for (auto& total : totals) total = hn::Set(G::d, constant);
      for (std::size_t column = 0; column < observations.width(); ++column) {
        const double* const values = observations.reals(column).data() + first;
        const auto mean = hn::Set(G::d, terms.means(state, column));
        const auto scale = hn::Set(G::d, terms.scales(state, column));
        const auto standardised = [&](std::size_t v) BAUM_KERNEL_LAMBDA {
          return hn::Mul(hn::Sub(hn::LoadU(G::d, values + v * G::lanes), mean), scale);
        };
        if (observations.may_be_missing(column)) {
          const auto own_constant = hn::Set(G::d, terms.constants(state, column));
          BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
            const auto z = standardised(v);
            const auto term = hn::NegMulAdd(z, z, own_constant);
            totals[v] = hn::Add(totals[v], hn::IfThenElseZero(hn::Eq(z, z), term));
          }
        } else {
          BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
            const auto z = standardised(v);
            totals[v] = hn::NegMulAdd(z, z, totals[v]);
          }
        }
      }
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        hn::StoreU(totals[v], G::d, &out(state, first + v * G::lanes));
      }
    });
  }
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(gaussian_log_densities);

void gaussian::log_densities(const Terms& terms, const Block& observations, Tile out) {
  HWY_DYNAMIC_DISPATCH(gaussian_log_densities)(terms, observations, out);
}

}  // namespace baum
#endif
