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

}  // namespace baum
