#include "baum/model/edge_table.hpp"

#include <cmath>
#include <numeric>

namespace baum {

void EdgeTable::build(const Transition& transition, const Block& covariates) {
  const auto for_each_edge = [&](const auto& visit) {
    for (State from = 0; from < static_cast<State>(transition.inner_size()); ++from) {
      leaving_.clear();
      transition.successors(from, covariates, leaving_);
      for (const Edge& edge : leaving_) {
        if (edge.weight > 0) visit(from, edge);
      }
    }
  };
  // Counted two places on, each entry moves to its own place as the edges are filled in.
  firsts_.assign(transition.inner_size() + 2, 0);
  for_each_edge([&](State /*from*/, const Edge& edge) { ++firsts_[edge.to + 2]; });
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
  if (firsts_.back() > edges_.capacity())
    require_memory(3.0 * sizeof(Incoming) * static_cast<double>(firsts_.back()),
                   "the list of edges");
  edges_.resize(firsts_.back());
  for_each_edge([&](State from, const Edge& edge) {
    int exponent = 0;
    const double fraction = std::frexp(edge.weight, &exponent);
    edges_[firsts_[edge.to + 1]++] = {from, std::log(edge.weight), 2 * fraction, exponent - 1.0};
  });
  firsts_.pop_back();
}

void EdgeLists::clear() {
  firsts_.resize(1);
  states_.clear();
  weights_.clear();
  log_weights_.clear();
}

void EdgeLists::add(State other, double weight, double log_weight) {
  states_.push_back(other);
  weights_.push_back(weight);
  log_weights_.push_back(log_weight);
}

void EdgeLists::add_leaving(const Transition& transition, State from, const Block& covariates) {
  thread_local std::vector<Edge> edges;
  edges.clear();
  transition.successors(from, covariates, edges);
  if (!std::ranges::is_sorted(edges, {}, &Edge::to)) std::ranges::sort(edges, {}, &Edge::to);
  for (const Edge& edge : edges) {
    if (edge.weight > 0) add(edge.to, edge.weight, std::log(edge.weight));
  }
  end_list();
}

void EdgeLists::add_entering(const Transition& transition, State to, const Block& covariates) {
  thread_local Scratch<double> scratch;
  const std::size_t states = transition.inner_size();
  const Tile both = scratch.flat_tile(2 * states, 1);
  both.fill(0);
  both(to, 0) = 1;
  transition.backward(both.band(0, states), covariates, both.band(states, states));
  for (std::size_t from = 0; from < states; ++from) {
    if (const double weight = both(states + from, 0); weight > 0)
      add(static_cast<State>(from), weight, std::log(weight));
  }
  end_list();
}

}  // namespace baum
