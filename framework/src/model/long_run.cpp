#include "baum/model/long_run.hpp"

#include <map>

namespace baum {
namespace {

/// Every step ends the chain with this probability. Its expected visits are then finite, and in
/// proportion to the long-run shares even if it is periodic or has parts that it cannot leave.
constexpr double leak = 1e-200;
/// Beyond this, a number of visits is one that only the leak keeps finite.
constexpr double endless = 1e150;

using Row = std::vector<Edge>;  ///< In order of `to`.

/// `row` plus `factor` times `other`, without any edge to `own`.
Row merged(const Row& row, const Row& other, double factor, State own) {
  Row result;
  result.reserve(row.size() + other.size());
  auto next = row.begin();
  for (const Edge& edge : other) {
    for (; next != row.end() && next->to < edge.to; ++next) result.push_back(*next);
    const double before = next != row.end() && next->to == edge.to ? next++->weight : 0;
    if (edge.to != own) result.push_back({edge.to, before + factor * edge.weight});
  }
  result.insert(result.end(), next, row.end());
  return result;
}

/// Takes the states out one by one from the last, leading their edges past them. As in Grassmann,
/// Taksar and Heyman's method nothing is subtracted, so a stay of 1 - 1e-15 loses no digits. The
/// rows have no edge from a state to itself.
std::vector<double> expected_visits(std::vector<Row> rows, std::vector<double> visits,
                                    std::vector<double> ends) {
  std::vector<std::vector<State>> waiting(rows.size());  // the earlier states, by their last edge
  const auto wait = [&](State from) {
    if (!rows[from].empty() && rows[from].back().to > from)
      waiting[rows[from].back().to].push_back(from);
  };
  for (State from = 0; from < std::ssize(rows); ++from) wait(from);

  std::vector<Row> entering(rows.size());
  std::vector<double> leaving(rows.size());
  double held = 0;
  for (std::size_t state = rows.size(); state-- > 0;) {
    const Row row = std::move(rows[state]);
    leaving[state] = ends[state];
    for (const Edge& edge : row) leaving[state] += edge.weight;
    for (const Edge& edge : row) visits[edge.to] += visits[state] * (edge.weight / leaving[state]);
    for (const State from : std::exchange(waiting[state], {})) {
      const double weight = rows[from].back().weight;
      entering[state].push_back({from, weight});
      rows[from].pop_back();
      held -= static_cast<double>(rows[from].size());
      rows[from] = merged(rows[from], row, weight / leaving[state], from);
      held += static_cast<double>(rows[from].size());
      ends[from] += weight * (ends[state] / leaving[state]);
      wait(from);
    }
    if (held > 1e7) require_memory(4 * sizeof(Edge) * held, "the stationary distribution");
  }
  for (std::size_t state = 0; state < rows.size(); ++state) {
    for (const Edge& edge : entering[state]) visits[state] += visits[edge.to] * edge.weight;
    visits[state] /= leaving[state];
  }
  return visits;
}

}  // namespace

LongRun::LongRun(const Transition& transition, const Block& covariates)
    : shares(transition.states().size()), stays(shares), start(shares), end(shares) {
  const auto size = static_cast<State>(transition.inner_size());
  std::vector<Row> rows(size);
  std::vector<double> ends =
      transition.can_end() ? transition.end_weights() : std::vector<double>(size);
  std::vector<double> leaks;
  std::vector<Row> elsewhere;
  for (State from = 0; from < size; ++from) {
    transition.successors(from, covariates, rows[from]);
    std::ranges::sort(rows[from], {}, &Edge::to);
    std::erase_if(elsewhere.emplace_back(rows[from]),
                  [&](const Edge& edge) { return edge.to == from; });
    leaks.push_back(ends[from] + leak);
  }
  const std::vector<double> starts = transition.start_weights();
  const std::vector<double> visits =
      expected_visits(std::move(elsewhere), starts, std::move(leaks));
  for (State from = 0; from < size; ++from) shares[transition.outer(from)] += visits[from];

  std::map<std::pair<State, State>, double> flows;
  for (State from = 0; from < size; ++from) {
    const State own = transition.outer(from);
    const double part = transition.outer_states().empty() ? 1 : visits[from] / shares[own];
    start[own] += starts[from];
    if (std::isnan(part)) continue;
    end[own] += part * ends[from];
    for (const Edge& edge : rows[from])
      flows[{own, transition.outer(edge.to)}] += part * edge.weight;
  }
  std::vector<double> exits = end;
  for (const auto& [pair, flow] : flows) {
    if (flow > 0) moves.push_back({pair.first, pair.second, flow});
    if (pair.first != pair.second) exits[pair.first] += flow;
  }
  const double total = sum(shares);
  for (std::size_t state = 0; state < shares.size(); ++state) {
    const bool is_unknown = shares[state] == 0 && !transition.outer_states().empty();
    stays[state] = is_unknown                   ? std::nan("")
                   : exits[state] * endless > 1 ? 1 / exits[state]
                                                : HUGE_VAL;
    shares[state] = shares[state] / total * endless > 1 ? shares[state] / total : 0;
  }
}

}  // namespace baum
