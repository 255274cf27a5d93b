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
InnerPath find_inner_path(const Transition& transition, Blocks& covariates,
                          std::span<const State> path) {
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
      transition.successors(nodes[first_live].state, covariates.at(step, 1), edges);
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

/// Whether a path of the user's is its own inner path, over fixed edges.
bool is_plain(const Problem& problem) {
  return problem.model.transition().outer_states().empty() && problem.data.covariates().empty();
}

double log_weight_of(const EdgeLists& leaving, std::size_t states, State from, State to) {
  const EdgeLists::List edges = leaving[from];
  const std::size_t edge = edges.find(to, states);
  return edge < edges.size() ? edges.log_weights[edge] : log_zero;
}

/// Windows of some thousands of steps in all. Only a plain chain's sequences can be cut.
std::vector<Batch> plan_counting(const Problem& problem) {
  constexpr std::size_t batch_steps = 1 << 14;
  const std::size_t longest = is_plain(problem) ? batch_steps : SIZE_MAX;
  std::vector<Batch> batches;
  for (std::size_t sequence = 0, steps = batch_steps; sequence < problem.data.size(); ++sequence) {
    const std::size_t whole = problem.data[sequence].length;
    for (std::size_t offset = 0, length = 0; offset < whole; offset += length, steps += length) {
      length = std::min(whole - offset, longest);
      if (steps >= batch_steps) steps = batches.emplace_back().windows.size();
      batches.back().windows.push_back({.sequence = sequence,
                                        .offset = offset,
                                        .length = length,
                                        .reaches_end = offset + length == whole});
    }
  }
  return batches;
}

class Counter {
 public:
  void count(const Problem& problem, const Batch& batch, const PathOf& path_of, Statistics& sums) {
    const Transition& transition = problem.model.transition();
    if (start_.empty()) {
      start_ = transition.start_weights();
      end_ = transition.end_weights();
    }
    // The emission knows nothing of sequences, so adjacent rows go to it together.
    Sequence rows;
    for (const Window& window : batch.windows) {
      const std::size_t first = problem.data[window.sequence].first + window.offset;
      if (first != rows.first + rows.length) {
        count_observations(problem, rows, sums);
        rows = {first, 0};
      }
      const std::size_t overlap = window.offset > 0 ? 1 : 0;
      const std::vector<State> path =
          path_of(window.sequence, window.offset - overlap, window.length + overlap);
      if (path.size() != window.length + overlap)
        throw std::invalid_argument("a path of the wrong length");
      is_plain(problem) ? count_plain_moves(problem, window, path, sums.transition())
                        : count_inner_moves(problem, window.sequence, path, sums.transition());
      if (problem.model.pair_emission() == nullptr)
        states_.insert(states_.end(), path.data() + overlap, path.data() + path.size());
      rows.length += window.length;
    }
    count_observations(problem, rows, sums);
  }

 private:
  void count_plain_moves(const Problem& problem, const Window& window, std::span<const State> path,
                         const TransitionCounts& counts) const {
    const std::size_t end = window.offset + window.length;
    const auto require = [&](bool is_possible, std::size_t step) {
      if (!is_possible) throw ImpossibleSequence(problem.data, window.sequence, step);
    };
    if (window.offset == 0) {
      require(start_[path.front()] > 0, 0);
      counts.start[path.front()] += 1;
    }
    const Transition& transition = problem.model.transition();
    const EdgeLists& leaving = problem.model.leaving();
    const Block none;
    for (std::size_t step = 1; step < path.size(); ++step) {
      require(log_weight_of(leaving, start_.size(), path[step - 1], path[step]) > log_zero,
              end - path.size() + step);
      transition.count(path[step - 1], path[step], 1, none, counts.moves);
    }
    if (!window.reaches_end) return;
    require(end_[path.back()] > 0, end);
    counts.end[path.back()] += 1;
  }

  void count_inner_moves(const Problem& problem, std::size_t sequence, std::span<const State> outer,
                         const TransitionCounts& counts) {
    const Transition& transition = problem.model.transition();
    blocks_.open(problem.data.covariates(), {&problem.data[sequence], 1});
    const InnerPath inner = find_inner_path(transition, blocks_, outer);
    const std::vector<State>& path = inner.states;
    if (path.empty()) throw ImpossibleSequence(problem.data, sequence, inner.impossible_step);
    if (problem.model.pair_emission() != nullptr)
      states_.insert(states_.end(), path.begin(), path.end());
    counts.start[path.front()] += 1;
    counts.end[path.back()] += 1;
    for (std::size_t step = 1; step < path.size(); ++step)
      transition.count(path[step - 1], path[step], 1, blocks_.at(step, 1), counts.moves);
  }

  void count_observations(const Problem& problem, const Sequence& rows, Statistics& sums) {
    if (rows.length == 0) return;
    const Emission& emission = problem.model.emission();
    const std::size_t steps = std::max<std::size_t>(256, emission.preferred_block());
    const std::size_t emitters =
        problem.model.pair_emission() != nullptr ? start_.size() : emission.states().size();
    if (weights_.empty()) weights_ = Matrix(emitters, padded_stride<double>(steps));
    blocks_.open(problem.data.observations(), {&rows, 1});
    for (std::size_t first = 0; first < rows.length; first += steps) {
      const Tile weights = weights_.tile().slice(0, std::min(steps, rows.length - first));
      for (std::size_t n = 0; n < weights.columns; ++n) weights(states_[first + n], n) = 1;
      add_observations(problem.model, blocks_.at(first, weights.columns), weights, sums);
      for (std::size_t n = 0; n < weights.columns; ++n) weights(states_[first + n], n) = 0;
    }
    states_.clear();
  }

  std::vector<double> start_;
  std::vector<double> end_;
  std::vector<State> states_;  ///< Of the rows that the emission has yet to see.
  Matrix weights_;             ///< Zeros, between uses.
  Blocks blocks_;
};

/// log P(path).
double log_weight_of(const Problem& problem, std::size_t sequence, std::span<const State> path) {
  const Transition& transition = problem.model.transition();
  if (!is_plain(problem)) {
    Blocks covariates(problem.data.covariates(), problem.data[sequence]);
    return find_inner_path(transition, covariates, path).log_weight;
  }
  const EdgeLists& leaving = problem.model.leaving();
  const std::size_t states = problem.model.states().size();
  double total = std::log(transition.start_weights()[path.front()]) +
                 std::log(transition.end_weights()[path.back()]);
  for (std::size_t step = 1; step < path.size(); ++step)
    total += log_weight_of(leaving, states, path[step - 1], path[step]);
  return total;
}

}  // namespace

double joint_log_probability(const Problem& problem, std::size_t sequence, const Symbols& states) {
  if (states.size() != problem.data[sequence].length)
    throw std::invalid_argument("a path of the wrong length");
  const std::vector<State> path = states.unpacked();
  const Batch batch{{Window::whole(problem.data, sequence)}};
  Lanes lanes;
  lanes.load(problem, batch);
  return log_weight_of(problem, sequence, path) + lanes.log_evidence_along(path);
}

double log_probability_of(const Path& path, const Problem& problem, std::size_t sequence) {
  return path.log_probability ? *path.log_probability
                              : joint_log_probability(problem, sequence, path.states);
}

Statistics count_paths(const Problem& problem, const PathOf& path_of) {
  const Pool<Counter> counters;
  return sum_statistics(problem, plan_counting(problem), [&](const Batch& batch, Statistics& sums) {
    counters.lend([&](Counter& counter) { counter.count(problem, batch, path_of, sums); });
  });
}

Statistics count_paths(const Problem& problem, const std::vector<Paths>& paths) {
  return count_paths(problem, [&](std::size_t sequence, std::size_t first, std::size_t count) {
    return paths[sequence].front().states.unpacked(first, count);
  });
}

}  // namespace baum
