#include "baum/model/sparse_transition.hpp"

#include <cmath>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/sparse_transition.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

using Lists = SparseTransition::Lists;

template <typename Combine>
HWY_INLINE void sparse_product(const Lists& lists, const ConstTile in, const Tile out, double zero,
                               const Combine& combine) {
  for_each_group<4>(out.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    for (std::size_t state = 0; state < out.rows; ++state) {
      typename G::Vector totals[G::count];
      BAUM_UNROLL for (auto& total : totals) total = hn::Set(G::d, zero);
      for (const Lists::Entry& entry : lists.of(state)) {
        BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
          totals[v] = combine(hn::Set(G::d, entry.weight),
                              hn::LoadU(G::d, &in(entry.other, first + v * G::lanes)), totals[v]);
        }
      }
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v)
          hn::StoreU(totals[v], G::d, &out(state, first + v * G::lanes));
    }
  });
}

void sparse_sums(const Lists& lists, const ConstTile& in, const Tile& out) {
  sparse_product(lists, in, out, 0, [](auto weight, auto value, auto total) BAUM_KERNEL_LAMBDA {
    return hn::MulAdd(weight, value, total);
  });
}

void sparse_maxima(const Lists& lists, const ConstTile& in, const Tile& out) {
  sparse_product(lists, in, out, log_zero,
                 [](auto weight, auto value, auto best)
                     BAUM_KERNEL_LAMBDA { return hn::Max(hn::Add(weight, value), best); });
}

void sparse_uses(const Lists& leaving, const ConstTile before, const ConstTile after,
                 double* uses) {
  for (std::size_t from = 0; from < before.rows; ++from) {
    for (const Lists::Entry& entry : leaving.of(from)) {
      double total = 0;
      for_each_group<16>(before.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
        auto products = hn::Zero(G::d);
        BAUM_UNROLL for (std::size_t n = 0; n < G::count * G::lanes; n += G::lanes) {
          products = hn::MulAdd(hn::LoadU(G::d, &before(from, first + n)),
                                hn::LoadU(G::d, &after(entry.other, first + n)), products);
        }
        total += sum_of_lanes(G::d, products);
      });
      *uses++ += total * entry.weight;
    }
  }
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(sparse_sums);
HWY_EXPORT(sparse_maxima);
HWY_EXPORT(sparse_uses);

SparseTransition::~SparseTransition() = default;

void SparseTransition::set_arcs(std::span<const Arc> arcs) {
  const auto listed = [&](State Arc::* own, State Arc::* other) {
    Lists lists{std::vector<std::size_t>(inner_size() + 1), std::vector<Lists::Entry>(arcs.size())};
    for (const Arc& arc : arcs) ++lists.firsts[arc.*own];
    std::partial_sum(lists.firsts.begin(), lists.firsts.end(), lists.firsts.begin());
    for (auto arc = arcs.rbegin(); arc != arcs.rend(); ++arc)
      lists.entries[--lists.firsts[(*arc).*own]] = {(*arc).*other, arc->weight};
    return lists;
  };
  leaving_ = listed(&Arc::from, &Arc::to);
  log_entering_ = entering_ = listed(&Arc::to, &Arc::from);
  for (Lists::Entry& entry : log_entering_.entries) entry.weight = std::log(entry.weight);
}

void SparseTransition::successors(State from, const Block& /*covariates*/,
                                  std::vector<Edge>& edges) const {
  for (const Lists::Entry& entry : leaving_.of(from)) {
    if (entry.weight > 0) edges.push_back({entry.other, entry.weight});
  }
}

void SparseTransition::forward(const ConstTile& in, const Block& /*covariates*/,
                               const Tile& out) const {
  HWY_DYNAMIC_DISPATCH(sparse_sums)(entering_, in, out);
}

void SparseTransition::backward(const ConstTile& in, const Block& /*covariates*/,
                                const Tile& out) const {
  HWY_DYNAMIC_DISPATCH(sparse_sums)(leaving_, in, out);
}

void SparseTransition::max_forward(const ConstTile& in, const Block& /*covariates*/,
                                   const Tile& out) const {
  HWY_DYNAMIC_DISPATCH(sparse_maxima)(log_entering_, in, out);
}

void SparseTransition::best_predecessors(const ConstTile& in, const Block& /*covariates*/,
                                         std::span<State> states) const {
  for (std::size_t lane = 0; lane < states.size(); ++lane) {
    const auto entries = log_entering_.of(states[lane]);
    const auto best = std::ranges::max_element(entries, {}, [&](const Lists::Entry& entry) {
      return in(entry.other, lane) + entry.weight;
    });
    if (best != entries.end()) states[lane] = best->other;
  }
}

void SparseTransition::count(State from, State to, double weight, const Block& /*covariates*/,
                             std::span<double> statistics) const {
  const auto entries = leaving_.of(from);
  statistics[leaving_.firsts[from] +
             (std::ranges::lower_bound(entries, to, {}, &Lists::Entry::other) - entries.begin())] +=
      weight;
}

void SparseTransition::accumulate(const ConstTile& before, const ConstTile& after,
                                  const Block& /*covariates*/, std::span<double> statistics) const {
  HWY_DYNAMIC_DISPATCH(sparse_uses)(leaving_, before, after, statistics.data());
}

}  // namespace baum
#endif
