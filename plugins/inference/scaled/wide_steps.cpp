#include "wide_steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wide_steps.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

using scaled::Band;
using scaled::WideRun;

/// In so few steps no mantissa strays far enough from 1 to matter.
constexpr std::size_t steps_per_normalising = 16;
/// Stands in for an exponent of minus infinity that is about to be subtracted.
constexpr double lowest = std::numeric_limits<double>::lowest();

/// Some lanes of a table of bands.
template <typename G>
struct Cells {
  double* first;
  std::size_t stride;
  std::size_t states;

  HWY_INLINE double* at(std::size_t band, std::size_t state, std::size_t v) const {
    return first + (band * states + state) * stride + v * G::lanes;
  }
  HWY_INLINE Tile band(std::size_t which) const {
    return {at(which, 0, 0), states, G::count * G::lanes, stride};
  }
  HWY_INLINE auto get(std::size_t band, std::size_t state, std::size_t v) const {
    return hn::LoadU(G::d, at(band, state, v));
  }
  HWY_INLINE void set(std::size_t band, std::size_t state, std::size_t v,
                      typename G::Vector value) const {
    hn::StoreU(value, G::d, at(band, state, v));
  }
  /// The exponent of what an edge carries.
  HWY_INLINE auto exponent_along(const EdgeTable::Incoming& edge, std::size_t v) const {
    return hn::Add(get(Band::exponents, edge.from, v), hn::Set(G::d, edge.exponent));
  }
  /// What an edge carries, over 2^`top`.
  HWY_INLINE auto carried(const EdgeTable::Incoming& edge, std::size_t v,
                          typename G::Vector top) const {
    return hn::Mul(hn::Mul(get(Band::mantissas, edge.from, v), hn::Set(G::d, edge.mantissa)),
                   power_of_two(G::d, hn::Sub(exponent_along(edge, v), top)));
  }
};

template <typename G>
HWY_INLINE void absorb_wide(const Cells<G>& front, const Cells<G>& now, double* powers) {
  typename G::Vector tops[G::count];
  find_best_sums<G>(front.band(Band::exponents), now.band(Band::exponents), 0, powers, tops);
  for (std::size_t state = 0; state < now.states; ++state) {
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      const auto exponent =
          hn::Add(front.get(Band::exponents, state, v), now.get(Band::exponents, state, v));
      now.set(Band::exponents, state, v, hn::Sub(exponent, tops[v]));
      now.set(Band::mantissas, state, v,
              hn::Mul(front.get(Band::mantissas, state, v), now.get(Band::mantissas, state, v)));
    }
  }
  BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
    hn::StoreU(hn::Add(hn::LoadU(G::d, powers + v * G::lanes), tops[v]), G::d,
               powers + v * G::lanes);
  }
}

template <typename G>
HWY_INLINE void predict_wide(std::span<const EdgeTable::Incoming> edges, std::size_t state,
                             const Cells<G>& now, const Cells<G>& front) {
  typename G::Vector tops[G::count];
  typename G::Vector totals[G::count];
  BAUM_UNROLL for (auto& top : tops) top = hn::Set(G::d, log_zero);
  for (const EdgeTable::Incoming& edge : edges) {
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) tops[v] =
        hn::Max(tops[v], now.exponent_along(edge, v));
  }
  BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
    front.set(Band::exponents, state, v, tops[v]);
    tops[v] = hn::Max(tops[v], hn::Set(G::d, lowest));
    totals[v] = hn::Zero(G::d);
  }
  for (const EdgeTable::Incoming& edge : edges) {
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) totals[v] =
        hn::Add(totals[v], now.carried(edge, v, tops[v]));
  }
  BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
    front.set(Band::mantissas, state, v, totals[v]);
    now.set(Band::predicted_mantissas, state, v, totals[v]);
    now.set(Band::predicted_exponents, state, v, tops[v]);
  }
}

template <typename G>
HWY_INLINE void normalise_wide(const Cells<G>& front) {
  for (std::size_t state = 0; state < front.states; ++state) {
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      const auto mantissa = front.get(Band::mantissas, state, v);
      front.set(Band::mantissas, state, v, hn::Mul(mantissa, undoing_exponent(G::d, mantissa)));
      front.set(Band::exponents, state, v,
                hn::Add(front.get(Band::exponents, state, v), exponent_of(G::d, mantissa)));
    }
  }
}

void advance_wide(const WideRun& given, const Tile& front_tile, double* powers) {
  const WideRun run = given;  // a copy stays in registers
  const std::size_t states = run.edges->states();
  for_each_group<4>(run.kept.columns, [&]<typename G>(G, std::size_t lane) BAUM_KERNEL_LAMBDA {
    const Cells<G> front{front_tile.data + lane, front_tile.stride, states};
    for (std::size_t step = 0; step < run.steps; ++step) {
      const Cells<G> now{run.kept.data + step * run.advance + lane, run.kept.stride, states};
      absorb_wide(front, now, powers + lane);
      for (std::size_t state = 0; state < states; ++state)
        predict_wide(run.edges->into(state), state, now, front);
      if ((run.first_step + step + 1) % steps_per_normalising == 0) normalise_wide(front);
    }
  });
}

// A state's marginal is shared among the edges into it as its predicted weight was. All of those
// numbers are probabilities, so here plain doubles lose nothing that matters.
void retreat_wide(const WideRun& given, const Tile& later_tile, const Tile& marginals_tile,
                  const double* counted, const Tile& uses_tile) {
  const WideRun run = given;
  const Tile uses = in_registers(uses_tile);
  const std::size_t states = run.edges->states();
  for_each_group<4>(run.kept.columns, [&]<typename G>(G, std::size_t lane) BAUM_KERNEL_LAMBDA {
    const Cells<G> later{later_tile.data + lane, later_tile.stride, states};
    for (std::size_t step = run.steps; step-- > 0;) {
      const Cells<G> now{run.kept.data + step * run.advance + lane, run.kept.stride, states};
      const Cells<G> marginals{marginals_tile.data + step * run.advance + lane,
                               marginals_tile.stride, states};
      for (std::size_t state = 0; state < states; ++state) {
        BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v)
            marginals.set(0, state, v, hn::Zero(G::d));
      }
      double* edge_uses = uses.data;
      for (std::size_t state = 0; state < states; ++state) {
        typename G::Vector shares[G::count];
        BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
          const auto predicted =
              hn::Max(now.get(Band::predicted_mantissas, state, v), hn::Set(G::d, 0x1p-500));
          shares[v] = hn::Mul(later.get(0, state, v), hn::Div(hn::Set(G::d, 1.0), predicted));
        }
        for (const EdgeTable::Incoming& edge : run.edges->into(state)) {
          auto total = hn::LoadU(G::d, edge_uses);
          BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
            const auto pair = hn::Mul(
                now.carried(edge, v, now.get(Band::predicted_exponents, state, v)), shares[v]);
            marginals.set(0, edge.from, v, hn::Add(marginals.get(0, edge.from, v), pair));
            total = hn::MulAdd(pair, hn::LoadU(G::d, counted + lane + v * G::lanes), total);
          }
          hn::StoreU(total, G::d, edge_uses);
          edge_uses += uses.stride;
        }
      }
      for (std::size_t state = 0; state < states; ++state) {
        BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v)
            later.set(0, state, v, marginals.get(0, state, v));
      }
    }
  });
}

void narrow(ConstTile mantissas, ConstTile exponents, Tile out) {
  for (std::size_t row = 0; row < out.rows; ++row) {
    for_each_vector(out.columns, [&](auto d, std::size_t n) BAUM_KERNEL_LAMBDA {
      const auto power = power_of_two(d, hn::LoadU(d, &exponents(row, n)));
      hn::StoreU(hn::Mul(hn::LoadU(d, &mantissas(row, n)), power), d, &out(row, n));
    });
  }
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(advance_wide);
HWY_EXPORT(retreat_wide);
HWY_EXPORT(narrow);

void scaled::advance_wide(const WideRun& run, const Tile& front, double* powers) {
  HWY_DYNAMIC_DISPATCH(advance_wide)(run, front, powers);
}

void scaled::retreat_wide(const WideRun& run, const Tile& later, const Tile& marginals,
                          const double* counted, const Tile& uses) {
  HWY_DYNAMIC_DISPATCH(retreat_wide)(run, later, marginals, counted, uses);
}

void scaled::narrow(ConstTile mantissas, ConstTile exponents, Tile out) {
  HWY_DYNAMIC_DISPATCH(narrow)(mantissas, exponents, out);
}

}  // namespace baum
#endif
