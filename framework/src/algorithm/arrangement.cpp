#include "algorithm/arrangement.hpp"

#include <numeric>

namespace baum {

// Simulated annealing. Neighbouring states are often joined, so a stretch of them may be turned
// round.
std::vector<std::size_t> arrange(const Matrix& moves, const Transition& transition,
                                 Random& random) {
  constexpr std::size_t most_work = 5'000'000;
  const std::size_t size = moves.rows();
  std::vector<std::pair<State, State>> pairs;
  std::vector<Edge> edges;
  for (State from = 0; from < static_cast<State>(size); ++from, edges.clear()) {
    transition.successors(from, {}, edges);
    for (const Edge& edge : edges) {
      if (edge.to != from) pairs.emplace_back(from, edge.to);
    }
  }
  const auto fit_of = [&](const std::vector<std::size_t>& order) {
    double total = 0;
    for (const auto& [from, to] : pairs) total += moves(order[from], order[to]);
    return total;
  };

  std::vector<std::size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  double fit = fit_of(order);
  const double usual = (sum(moves.flat()) + 1) / static_cast<double>(pairs.size() + 1);
  const std::size_t tries = std::min(100 * size * size, most_work / (pairs.size() + size));
  for (std::size_t left = tries; left > 0; --left) {
    std::vector<std::size_t> tried = order;
    const auto a = tried.begin() + static_cast<std::ptrdiff_t>(random.below(size));
    const auto b = tried.begin() + static_cast<std::ptrdiff_t>(random.below(size));
    left % 2 == 0 ? std::iter_swap(a, b) : std::reverse(std::min(a, b), std::max(a, b) + 1);
    const double heat = 0.4 * usual * static_cast<double>(left) / static_cast<double>(tries);
    if (const double own = fit_of(tried); own > fit - heat * random.exponential()) {
      fit = own;
      order = std::move(tried);
    }
  }
  return order;
}

}  // namespace baum
