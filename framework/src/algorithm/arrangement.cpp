#include "algorithm/arrangement.hpp"

#include <numeric>
#include <queue>

namespace baum {
namespace {

std::vector<std::pair<State, State>> moves_between_states(const Transition& transition) {
  std::vector<std::pair<State, State>> pairs;
  std::vector<Edge> edges;
  for (State from = 0; from < std::ssize(transition.states()); ++from, edges.clear()) {
    transition.successors(from, {}, edges);
    for (const Edge& edge : edges) {
      if (edge.to != from) pairs.emplace_back(from, edge.to);
    }
  }
  return pairs;
}

struct Split {
  double gain;  ///< The fall in the sum of squares.
  std::size_t first;
  std::size_t cut;
  std::size_t end;
  bool operator<(const Split& other) const { return gain < other.gain; }
};

/// `totals` has the sum of the rows before each.
Split best_split(const Matrix& totals, std::size_t first, std::size_t end) {
  Split best{0, first, first, end};
  for (std::size_t cut = first + 1; cut < end; ++cut) {
    const auto left = static_cast<double>(cut - first);
    const auto right = static_cast<double>(end - cut);
    double squares = 0;
    for (std::size_t column = 0; column < totals.columns(); ++column) {
      const double gap = (totals(cut, column) - totals(first, column)) / left -
                         (totals(end, column) - totals(cut, column)) / right;
      squares += gap * gap;
    }
    best = std::max(best, {squares * left * right / (left + right), first, cut, end});
  }
  return best;
}

}  // namespace

bool goes_one_way(const Transition& transition) {
  return std::ranges::all_of(moves_between_states(transition),
                             [](const auto& move) { return move.first < move.second; });
}

// Binary segmentation: always the split that helps most.
std::vector<std::size_t> change_points(const Matrix& rows, std::size_t parts) {
  Matrix totals(rows.rows() + 1, rows.columns());
  for (std::size_t row = 0; row < rows.rows(); ++row)
    std::ranges::transform(totals.row(row), rows.row(row), &totals(row + 1, 0), std::plus());
  std::priority_queue<Split> splits;
  splits.push(best_split(totals, 0, rows.rows()));
  std::vector<std::size_t> cuts;
  while (cuts.size() + 1 < parts && splits.top().gain > 0) {
    const Split split = splits.top();
    splits.pop();
    cuts.push_back(split.cut);
    splits.push(best_split(totals, split.first, split.cut));
    splits.push(best_split(totals, split.cut, split.end));
  }
  std::ranges::sort(cuts);
  return cuts;
}

// Simulated annealing. Neighbouring states are often joined, so a stretch of them may be turned
// round.
std::vector<std::size_t> arrange(const Matrix& moves, const Transition& transition,
                                 Random& random) {
  constexpr std::size_t most_work = 5'000'000;
  const std::size_t size = moves.rows();
  const std::vector<std::pair<State, State>> pairs = moves_between_states(transition);
  const auto fit_of = [&](const std::vector<std::size_t>& order) {
    double total = 0;
    for (const auto& [from, to] : pairs) total += moves(order[from], order[to]);
    return total;
  };

  std::vector<std::size_t> order(size);
  std::ranges::iota(order, 0);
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
