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
template <bool has_gaps>
void add_columns(const gaussian::Terms& terms, const Block& observations, Tile out) {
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
        if (has_gaps && observations.may_be_missing(column)) {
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

// With the test for gaps in the loop, the totals no longer fit in AVX2's registers.
void gaussian_log_densities(const gaussian::Terms& terms, const Block& observations, Tile out) {
  for (std::size_t column = 0; column < observations.width(); ++column) {
    if (observations.may_be_missing(column)) return add_columns<true>(terms, observations, out);
  }
  add_columns<false>(terms, observations, out);
}

void gaussian_centre(const Block& observations, std::span<const double> means, Tile out) {
  for (std::size_t column = 0; column < means.size(); ++column) {
    const double* const values = observations.reals(column).data();
    const double mean = means[column];
    for_each_vector(out.columns, [&](auto d, std::size_t n) BAUM_KERNEL_LAMBDA {
      hn::StoreU(hn::Sub(hn::LoadU(d, values + n), hn::Set(d, mean)), d, &out(column, n));
    });
  }
}

void gaussian_whitened(ConstTile whitener, double log_constant, ConstTile centred, double* out) {
  for_each_group<8>(centred.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    typename G::Vector squares[G::count];
    BAUM_UNROLL for (auto& square : squares) square = hn::Zero(G::d);
    for (std::size_t row = 0; row < whitener.rows; ++row) {
      typename G::Vector white[G::count];
      BAUM_UNROLL for (auto& value : white) value = hn::Zero(G::d);
      for (std::size_t column = 0; column <= row; ++column) {
        BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
          white[v] = hn::MulAdd(hn::Set(G::d, whitener(row, column)),
                                hn::LoadU(G::d, &centred(column, first + v * G::lanes)), white[v]);
        }
      }
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) squares[v] =
          hn::MulAdd(white[v], white[v], squares[v]);
    }
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      hn::StoreU(hn::NegMulAdd(squares[v], hn::Set(G::d, 0.5), hn::Set(G::d, log_constant)), G::d,
                 out + first + v * G::lanes);
    }
  });
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(gaussian_log_densities);
HWY_EXPORT(gaussian_centre);
HWY_EXPORT(gaussian_whitened);

void gaussian::centre(const Block& observations, std::span<const double> means, Tile out) {
  HWY_DYNAMIC_DISPATCH(gaussian_centre)(observations, means, out);
}

void gaussian::log_densities(ConstTile whitener, double log_constant, ConstTile centred,
                             double* out) {
  HWY_DYNAMIC_DISPATCH(gaussian_whitened)(whitener, log_constant, centred, out);
}

void gaussian::log_densities(const Terms& terms, const Block& observation,
                             std::span<const std::int32_t> states, std::span<double> out) {
  thread_local std::vector<double> values;
  values.resize(observation.width());
  for (std::size_t column = 0; column < values.size(); ++column)
    values[column] = observation.reals(column)[0];
  std::ranges::transform(states, out.begin(), [&, x = std::span(values)](std::int32_t state) {
    const double* const means = terms.means.row(state).data();
    const double* const scales = terms.scales.row(state).data();
    const double* const constants = terms.constants.row(state).data();
    double total = 0;
    for (std::size_t column = 0; column < x.size(); ++column) {
      const double z = (x[column] - means[column]) * scales[column];
      total += std::isnan(z) ? 0 : constants[column] - z * z;
    }
    return total;
  });
}

void gaussian::log_densities(const Terms& terms, const Block& observations, Tile out) {
  HWY_DYNAMIC_DISPATCH(gaussian_log_densities)(terms, observations, out);
}

}  // namespace baum
#endif
