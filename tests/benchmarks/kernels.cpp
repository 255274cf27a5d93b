// The shared kernels, and the most arithmetic that this core can do.

#include <benchmark/benchmark.h>

#include "baum/base/kernels.hpp"
#include "baum/base/lookup.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/kernels.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

/// Multiplies and adds in registers alone. Returns how many operations that was.
double spin(double factor) {
  constexpr std::size_t rounds = 100'000;
  constexpr std::size_t chains = 12;
  const Wide d;
  hn::Vec<Wide> totals[chains];
  BAUM_UNROLL for (std::size_t v = 0; v < chains; ++v) totals[v] =
      hn::Set(d, static_cast<double>(v));
  const auto by = hn::Set(d, factor);
  for (std::size_t round = 0; round < rounds; ++round) {
    BAUM_UNROLL for (auto& total : totals) total = hn::MulAdd(total, by, by);
  }
  BAUM_UNROLL for (std::size_t v = 1; v < chains; ++v) totals[0] = hn::Add(totals[0], totals[v]);
  benchmark::DoNotOptimize(sum_of_lanes(d, totals[0]));
  return static_cast<double>(2 * rounds * chains * hn::Lanes(d));
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(spin);

namespace {

constexpr std::size_t lanes = 32;
constexpr std::size_t chunk = 128;

template <typename Work>
void report(benchmark::State& state, double operations, const Work& work) {
  while (state.KeepRunning()) {
    work();
    benchmark::ClobberMemory();
  }
  state.counters["operations"] = {operations / state.threads(),
                                  benchmark::Counter::kIsIterationInvariantRate};
  state.SetLabel(simd_target());
}

void peak(benchmark::State& state) {
  double factor = 0.5;
  benchmark::DoNotOptimize(factor);
  const auto work = [&] { return HWY_DYNAMIC_DISPATCH(spin)(factor); };
  report(state, work(), work);
}

template <auto kernel>
void product(benchmark::State& state) {
  const auto states = static_cast<std::size_t>(state.range(0));
  const Matrix moves(states, states, 0.5);
  const Matrix in(states, lanes, 0.5);
  Matrix out = in;
  report(state, static_cast<double>(2 * states * states * lanes),
         [&] { kernel(moves.tile(), in.tile(), out.tile()); });
}

void expected_moves(benchmark::State& state) {
  const auto states = static_cast<std::size_t>(state.range(0));
  const Matrix moves(states, states, 0.5);
  const Matrix weights(states, padded_stride<double>(chunk), 0.5);
  const ConstTile steps = weights.tile().slice(0, chunk);
  Matrix counts = moves;
  report(state, static_cast<double>(2 * states * states * chunk),
         [&] { add_weighted_inner_products(steps, steps, moves.tile(), counts.tile()); });
}

void exponentials(benchmark::State& state) {
  Matrix table(static_cast<std::size_t>(state.range(0)), chunk);
  std::vector<double> shifts(chunk);
  report(state, static_cast<double>(table.flat().size()),
         [&] { exponentiate_columns(table.tile(), shifts); });
}

void lookups(benchmark::State& state) {
  constexpr std::size_t symbols = 50;
  Matrix table(static_cast<std::size_t>(state.range(0)), chunk);
  const Lookup lookup(Matrix(symbols, table.rows()));
  std::vector<std::int32_t> keys;
  for (std::size_t n = 0; n < chunk; ++n)
    keys.push_back(static_cast<std::int32_t>(n * 7 % symbols));
  report(state, static_cast<double>(table.flat().size()), [&] { lookup.fill(keys, table.tile()); });
}

void over_states(benchmark::internal::Benchmark* run) {
  for (const int states : {2, 3, 4, 8, 17, 48, 256}) run->Arg(states);
}

BENCHMARK(peak)->ThreadRange(1, 2)->UseRealTime();
BENCHMARK(product<multiply>)->Apply(over_states);
BENCHMARK(product<max_plus>)->Apply(over_states);
BENCHMARK(expected_moves)->Apply(over_states);
BENCHMARK(exponentials)->Apply(over_states);
BENCHMARK(lookups)->Apply(over_states);

}  // namespace
}  // namespace baum

BENCHMARK_MAIN();
#endif
