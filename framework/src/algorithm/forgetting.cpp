// At several places in the data, two lanes start from different weights and run until they agree.

#include "algorithm/forgetting.hpp"

#include <array>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/strong_components.hpp>
#include <cmath>

#include "baum/algorithm/lanes.hpp"
#include "baum/base/kernels.hpp"

namespace baum {
namespace {

constexpr std::size_t places = 8;
constexpr std::size_t lanes_used = 2 * places;
constexpr std::size_t first_horizon = 256;
constexpr std::size_t check_interval = 8;
constexpr std::size_t never = SIZE_MAX;

/// Whether the chain has two parts that it can stay in for good, as a left-to-right one has. The
/// weight of one against the other then depends on all of the past.
bool has_separate_cycles(const Transition& transition) {
  if (!transition.covariates().empty()) return false;  // its edges may change from step to step
  boost::adjacency_list<> graph(transition.inner_size());
  std::vector<Edge> edges;
  for (State from = 0; from < static_cast<State>(transition.inner_size()); ++from) {
    edges.clear();
    transition.successors(from, {}, edges);
    for (const Edge& edge : edges) boost::add_edge(from, edge.to, graph);
  }
  std::vector<std::size_t> parts(transition.inner_size());
  boost::strong_components(graph, parts.data());
  std::set<std::size_t> cyclic;
  for (const auto& edge : boost::make_iterator_range(boost::edges(graph))) {
    const std::size_t part = parts[boost::source(edge, graph)];
    if (part == parts[boost::target(edge, graph)]) cyclic.insert(part);
  }
  return cyclic.size() > 1;
}

Dataset paired_stretches(const Dataset& data, std::span<const std::size_t> sequences,
                         std::size_t steps) {
  std::vector<Sequence> roomy;
  for (const std::size_t sequence : sequences) {
    if (data[sequence].length >= steps) roomy.push_back(data[sequence]);
  }
  std::vector<Sequence> stretches;
  for (std::size_t place = 0; place < places; ++place) {
    const Sequence whole = roomy[place * roomy.size() / places];
    stretches.insert(stretches.end(), 2,
                     {whole.first + (whole.length - steps) * place / places, steps, whole.id});
  }
  return data.with_sequences(std::move(stretches));
}

/// Applies the evidence and normalises. False if a weight has become too small to compare.
bool absorb(Tile weights, ConstTile evidence, bool in_logs) {
  std::array<double, lanes_used> tops{};
  tops.fill(log_zero);
  double least = 1;
  for (std::size_t state = 0; state < weights.rows; ++state) {
    for (std::size_t lane = 0; lane < lanes_used; ++lane) {
      double& weight = weights(state, lane);
      least = std::min(least, weight);
      weight = in_logs ? weight + evidence(state, lane) : weight * evidence(state, lane);
      tops[lane] = std::max(tops[lane], weight);
    }
  }
  for (std::size_t state = 0; state < weights.rows; ++state) {
    for (std::size_t lane = 0; lane < lanes_used; ++lane) {
      weights(state, lane) =
          in_logs ? weights(state, lane) - tops[lane] : weights(state, lane) / tops[lane];
    }
  }
  return in_logs ? *std::ranges::min_element(tops) > log_zero
                 : least > 1e-200 && *std::ranges::min_element(tops) > 0;
}

/// The first step at which every pair agrees; the stretches' length if none; or `never`.
std::size_t run_pairs(const Problem& stretches, bool in_logs) {
  const Transition& transition = stretches.model.transition();
  const std::size_t states = transition.inner_size();
  const Batch batch{stretches.data.indices(), lanes_used};
  Lanes lanes;
  lanes.load(stretches, batch);
  StepTable evidence;
  StepTable weights;
  evidence.shape(states, lanes, StepTable::Keep::last_chunk);
  weights.shape(states, lanes, StepTable::Keep::last_chunk);
  for (std::size_t cell = 0; cell < states * lanes_used; ++cell) {
    const std::size_t state = cell / lanes_used;
    const std::size_t lane = cell % lanes_used;
    const double log_weight = lane % 2 == 0 || state == lane / 2 % states ? 0 : -12;
    weights.step(0)(state, lane) = in_logs ? log_weight : std::exp(log_weight);
  }

  const FlushSubnormals flush;
  std::array<double, lanes_used> divisors{};
  Matrix by_lane(lanes_used, states);
  const auto agree = in_logs ? differ_by_a_constant : are_proportional;
  for (std::size_t step = 0; step + 1 < lanes.steps(); ++step) {
    if (evidence.starts_chunk(step)) {
      in_logs ? lanes.log_evidence(step, evidence.chunk(step))
              : lanes.evidence(step, evidence.chunk(step), divisors);
    }
    if (!absorb(weights.step(step), evidence.step(step), in_logs)) return never;
    (transition.*(in_logs ? &Transition::max_forward : &Transition::forward))(
        weights.step(step), lanes.covariates(step + 1), weights.step(step + 1));
    if ((step + 1) % check_interval != 0) continue;
    transpose(weights.step(step + 1), by_lane.tile());
    std::size_t lane = 0;
    while (lane < lanes_used && agree(by_lane.row(lane), by_lane.row(lane + 1))) lane += 2;
    if (lane == lanes_used) return step + 1;
  }
  return lanes.steps();
}

}  // namespace

std::size_t steps_to_forget(const Problem& problem, std::span<const std::size_t> sequences,
                            Recursion recursion, std::size_t most) {
  if (has_separate_cycles(problem.model.transition())) return never;
  // A chain that never forgets must not pay much for the attempt, and most forget very soon.
  for (std::size_t horizon = first_horizon;; horizon *= 8) {
    const Dataset stretches = paired_stretches(problem.data, sequences, std::min(horizon, most));
    const std::size_t steps = run_pairs({problem.model, stretches, problem.executor},
                                        recursion == Recursion::max_product);
    if (steps < stretches[0].length) {
      // There are many more seams than places tried, and the slowest of them decides. Where
      // forgetting rests on rare events, the slowest is far out; a long sequence can afford that.
      const bool is_erratic =
          recursion == Recursion::max_product || (steps > first_horizon && most > 10 * steps);
      return std::min(most, is_erratic ? 3 * steps + 32 : steps + steps / 2 + 16);
    }
    if (steps == never || horizon >= most) return never;
  }
}

}  // namespace baum
