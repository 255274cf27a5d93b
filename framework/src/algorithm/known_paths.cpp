#include "baum/algorithm/known_paths.hpp"

#include <cmath>

#include "baum/algorithm/lanes.hpp"
#include "baum/base/pool.hpp"

namespace baum {
namespace {

struct InnerPath {
  std::vector<State> states;  ///< Empty if there is none.
  double log_weight = log_zero;
  std::size_t impossible_step = 0;
};

/// The one inner path behind a path of the user's. Which one may show only at a later step, so
/// every inner path that agrees so far is followed.
InnerPath find_inner_path(const Transition& transition, Lanes& lanes, std::span<const State> path) {
  struct Node {
    State state;
    double weight;
    std::size_t parent;
  };
  const std::span<const State> outer = transition.outer_states();
  const auto agrees = [&](State inner, std::size_t step) {
    return (outer.empty() ? inner : outer[inner]) == path[step];
  };
  std::vector<Node> nodes;
  const std::vector<double> start = transition.start_weights();
  for (State inner = 0; inner < std::ssize(start); ++inner) {
    if (start[inner] > 0 && agrees(inner, 0)) nodes.push_back({inner, start[inner], 0});
  }
  if (nodes.empty()) return {};

  std::size_t first_live = 0;
  std::vector<Edge> edges;
  for (std::size_t step = 1; step < path.size(); ++step) {
    const std::size_t last_live = nodes.size();
    for (; first_live < last_live; ++first_live) {
      edges.clear();
      transition.successors(nodes[first_live].state, lanes.covariates(step), edges);
      for (const Edge& edge : edges) {
        if (agrees(edge.to, step)) nodes.push_back({edge.to, edge.weight, first_live});
      }
    }
    if (nodes.size() == last_live) return {.impossible_step = step};
  }

  const std::vector<double> end = transition.end_weights();
  std::size_t node = first_live;
  while (node < nodes.size() && end[nodes[node].state] == 0) ++node;
  if (node == nodes.size()) return {.impossible_step = path.size()};
  InnerPath found{std::vector<State>(path.size()), std::log(end[nodes[node].state])};
  for (std::size_t step = path.size(); step-- > 0; node = nodes[node].parent) {
    found.states[step] = nodes[node].state;
    found.log_weight += std::log(nodes[node].weight);
  }
  return found;
}

struct Workspace {
  Lanes lanes;
  StepTable table;

  InnerPath load(const Problem& problem, const Batch& batch, std::span<const State> path) {
    const Transition& transition = problem.model.transition();
    lanes.load(problem, batch);
    if (path.size() != lanes.steps()) throw std::invalid_argument("a path of the wrong length");
    table.shape(transition.inner_size(), lanes);
    return find_inner_path(transition, lanes, path);
  }

  void count(const Transition& transition, std::span<const State> path, Statistics& statistics) {
    const TransitionCounts counts = statistics.transition();
    counts.start[path.front()] += 1;
    counts.end[path.back()] += 1;
    for (std::size_t step = 1; step < path.size(); ++step) {
      transition.count(path[step - 1], path[step], 1, lanes.covariates(step), counts.moves);
    }
    for (std::size_t first = 0; first < path.size(); first += table.chunk_steps()) {
      const Tile weights = table.chunk(first);
      weights.fill(0);
      for (std::size_t n = 0; n < weights.columns; ++n) weights(path[first + n], n) = 1;
      lanes.accumulate(first, weights, statistics);
    }
  }
};

}  // namespace

double joint_log_probability(const Problem& problem, std::size_t sequence, const Symbols& states) {
  const Batch batch{{Window::whole(problem.data, sequence)}};
  Workspace work;
  const InnerPath path = work.load(problem, batch, states.unpacked());
  double total = path.log_weight;
  for (std::size_t step = 0; step < path.states.size(); ++step) {
    if (work.table.starts_chunk(step)) work.lanes.log_evidence(step, work.table.chunk(step));
    total += work.table.step(step)(path.states[step], 0);
  }
  return total;
}

double log_probability_of(const Path& path, const Problem& problem, std::size_t sequence) {
  return path.log_probability ? *path.log_probability
                              : joint_log_probability(problem, sequence, path.states);
}

Statistics count_paths(const Problem& problem,
                       const std::function<std::vector<State>(std::size_t)>& path_of) {
  const Pool<Workspace> pool;
  return sum_statistics(
      problem, one_by_one(problem.data), [&](const Batch& batch, Statistics& sums) {
        pool.lend([&](Workspace& work) {
          const std::size_t sequence = batch.windows[0].sequence;
          const InnerPath path = work.load(problem, batch, path_of(sequence));
          if (path.states.empty())
            throw ImpossibleSequence(problem.data, sequence, path.impossible_step);
          work.count(problem.model.transition(), path.states, sums);
        });
      });
}

}  // namespace baum
