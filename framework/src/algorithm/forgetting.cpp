// At several places in the data, two lanes start from different weights and run until they agree.

#include "algorithm/forgetting.hpp"

#include <array>
#include <bitset>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/strong_components.hpp>
#include <cmath>
#include <numeric>

#include "algorithm/cut_sequence.hpp"
#include "baum/algorithm/lanes.hpp"
#include "baum/base/kernels.hpp"

namespace baum {
namespace {

constexpr std::size_t places = 8;
constexpr std::size_t lanes_used = 2 * places;
constexpr std::size_t quick_steps = 256;
constexpr std::size_t cheap_steps = 8192;
constexpr std::size_t check_interval = 8;
constexpr std::size_t never = SIZE_MAX;

/// Whether the chain has two parts that it can stay in for good, as a left-to-right one has, or
/// goes round its states in phases. The weight of one against another then depends on all of the
/// past.
bool never_forgets(const Model& model) {
  const Transition& transition = model.transition();
  // Such a chain lacks at least one edge for all but one of its states, and its edges are fixed.
  const std::size_t states = transition.inner_size();
  if (!model.has_few_edges(states * states - (states - 1))) return false;
  boost::adjacency_list<> graph(states);
  std::vector<Edge> edges;
  for (State from = 0; from < static_cast<State>(states); ++from) {
    edges.clear();
    transition.successors(from, {}, edges);
    for (const Edge& edge : edges) boost::add_edge(from, edge.to, graph);
  }
  std::vector<std::size_t> parts(states);
  boost::strong_components(graph, parts.data());

  // The period divides the difference between any two ways of reaching a state.
  std::optional<std::size_t> root;
  std::vector<std::int64_t> depths(states);
  std::int64_t period = 0;
  for (const auto& edge : boost::make_iterator_range(boost::edges(graph))) {
    const std::size_t from = boost::source(edge, graph);
    const std::size_t to = boost::target(edge, graph);
    if (parts[from] != parts[to]) continue;
    if (!root) {
      root = from;
      boost::breadth_first_search(graph, from,
                                  boost::visitor(boost::make_bfs_visitor(boost::record_distances(
                                      depths.data(), boost::on_tree_edge()))));
    }
    if (parts[from] != parts[root.value_or(from)]) return true;
    period = std::gcd(period, depths[from] + 1 - depths[to]);
  }
  return period > 1;
}

Batch paired_stretches(std::span<const Window> sequences, std::size_t steps) {
  std::vector<Window> roomy;
  std::ranges::copy_if(sequences, std::back_inserter(roomy),
                       [&](const Window& whole) { return whole.length >= steps; });
  Batch batch{.lanes = lanes_used};
  for (std::size_t place = 0; place < places; ++place) {
    const Window& whole = roomy[place * roomy.size() / places];
    batch.windows.insert(batch.windows.end(), 2,
                         {.sequence = whole.sequence,
                          .offset = (whole.length - steps) * place / places,
                          .length = steps});
  }
  return batch;
}

/// Applies the evidence to the weights, in its place, and normalises. This only estimates, so a
/// lane that underflows just starts again.
template <typename Times, typename Over>
void absorb(ConstTile weights, Tile evidence, double zero) {
  std::array<double, lanes_used> tops{};
  tops.fill(zero);
  for (std::size_t state = 0; state < weights.rows; ++state) {
    for (std::size_t lane = 0; lane < lanes_used; ++lane) {
      const double weight = evidence(state, lane) =
          Times()(weights(state, lane), evidence(state, lane));
      tops[lane] = weight > tops[lane] ? weight : tops[lane];
    }
  }
  for (std::size_t lane = 0; lane < lanes_used; ++lane) {
    if (tops[lane] == zero) evidence.slice(lane, 1).fill(tops[lane] = 1);
  }
  for (std::size_t state = 0; state < weights.rows; ++state)
    std::ranges::transform(evidence.row(state), tops, &evidence(state, 0), Over());
}

/// The first step by which all pairs but one have agreed, or `never`. A stretch without evidence
/// may hold that one up, and is better left to be mended at its own seams.
std::size_t run_pairs(const Problem& problem, const Batch& batch, bool in_logs) {
  const Transition& transition = problem.model.transition();
  const std::size_t states = transition.inner_size();
  Lanes lanes;
  lanes.load(problem, batch);
  StepTable table;
  table.shape(states, lanes);
  Matrix weights(states, lanes_used);
  for (std::size_t cell = 0; cell < states * lanes_used; ++cell) {
    const std::size_t lane = cell % lanes_used;
    const double log_weight = lane % 2 == 0 || cell / lanes_used == lane / 2 % states ? 0 : -12;
    weights.flat()[cell] = in_logs ? log_weight : std::exp(log_weight);
  }

  const FlushSubnormals flush;
  std::bitset<places> agreed;
  for (std::size_t step = 1, next_check = check_interval; step < lanes.steps(); ++step) {
    if (table.starts_chunk(step - 1)) {
      in_logs ? lanes.log_evidence(step - 1, table.chunk(step - 1))
              : lanes.evidence(step - 1, table.chunk(step - 1));
    }
    in_logs ? absorb<std::plus<>, std::minus<>>(weights.tile(), table.step(step - 1), log_zero)
            : absorb<std::multiplies<>, std::divides<>>(weights.tile(), table.step(step - 1), 0);
    (transition.*(in_logs ? &Transition::max_forward : &Transition::forward))(
        table.step(step - 1), lanes.covariates(step), weights.tile());
    if (step < next_check) continue;
    next_check += std::max(check_interval, step / 8);
    const Matrix by_lane =
        in_logs ? transposed(weights.tile()) : logarithms(transposed(weights.tile()));
    for (std::size_t place = 0; place < places; ++place) {
      if (differ_by_a_constant(by_lane.row(2 * place), by_lane.row(2 * place + 1)))
        agreed.set(place);
    }
    if (agreed.count() + 1 >= places) return step;
  }
  return never;
}

}  // namespace

std::size_t steps_to_forget(const Problem& problem, std::span<const Window> sequences,
                            Recursion recursion, std::size_t most) {
  if (never_forgets(problem.model)) return never;
  const bool in_logs = recursion == Recursion::max_product;
  // A chain that never forgets must not pay much for the attempt.
  const std::size_t horizon = std::max(most / 3, std::min(most, cheap_steps));
  const std::size_t steps = run_pairs(problem, paired_stretches(sequences, horizon), in_logs);
  if (steps == never) return never;
  // There are many more seams than places tried. Where forgetting rests on rare events, the slowest
  // of them is far out; a long sequence can afford that.
  const bool is_erratic = in_logs || (steps > quick_steps && most > 10 * steps);
  return std::min(most, is_erratic ? 2 * steps + steps / 2 + 16 : steps + steps / 2 + 16);
}

}  // namespace baum
