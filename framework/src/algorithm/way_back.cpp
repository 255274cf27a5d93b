#include "baum/algorithm/way_back.hpp"

#include <cmath>
#include <cstring>

#include "baum/algorithm/online_filter.hpp"

namespace baum {

StepValues::StepValues(const Problem& problem)
    : first_rows_{0}, table_(problem.data.steps(), problem.model.transition().inner_size()) {
  for (const Sequence& sequence : problem.data.sequences())
    first_rows_.push_back(first_rows_.back() + sequence.length);
}

void StepValues::write(std::size_t sequence, std::size_t first_step, ConstTile rows) const {
  double* to = &table_.tile()(first_rows_[sequence] + first_step, 0);
  // The lanes write in too many places at once for the processor to see what comes next.
  const std::size_t size = rows.rows * rows.columns;
  const std::size_t left =
      (first_rows_[sequence + 1] - first_rows_[sequence] - first_step) * rows.columns;
  for (std::size_t ahead = size; ahead < std::min(2 * size + widest_vector, left);
       ahead += widest_vector)
    __builtin_prefetch(to + ahead, 1);
  for (std::size_t step = 0; step < rows.rows; ++step, to += rows.columns) {
    // Rows are mostly too short to be worth a call, and copies of a fixed size need none.
    std::size_t column = 0;
    for (; column + 2 <= rows.columns; column += 2)
      std::memcpy(to + column, &rows(step, column), 2 * sizeof(double));
    if (column < rows.columns) to[column] = rows(step, column);
  }
  table_.touched(rows.rows);
}

void for_each_portion(const Problem& problem,
                      const std::function<void(const Problem&, std::size_t first)>& work) {
  constexpr std::size_t portion_values = 1 << 19;
  constexpr std::size_t least_steps = 1 << 14;  // for enough sequences to fill the lanes
  const std::size_t steps =
      std::max(portion_values / problem.model.transition().inner_size(), least_steps);
  if (problem.data.size() == 1 || problem.data.steps() <= steps) return work(problem, 0);
  const std::vector<Dataset> portions = problem.data.portions(steps);
  std::vector<std::size_t> firsts = {0};
  for (const Dataset& portion : portions) firsts.push_back(firsts.back() + portion.size());
  problem.executor.for_each(portions.size(), [&](std::size_t index) {
    work({problem.model, portions[index], problem.executor}, firsts[index]);
  });
}

void for_each_share(const Problem& problem, std::size_t each,
                    const std::function<void(std::size_t begin, std::size_t end)>& work) {
  constexpr std::size_t share_steps = 1 << 13;
  constexpr std::size_t most_shares = 64;
  const std::size_t jobs = problem.data.size() * each;
  const std::size_t shares = std::clamp<std::size_t>(problem.data.steps() * each / share_steps, 1,
                                                     std::min(jobs, most_shares));
  problem.executor.for_each(
      shares, [&](std::size_t share) { work(share * jobs / shares, (share + 1) * jobs / shares); });
}

StepValues filtered_values(const Problem& problem, const Inference& inference) {
  StepValues values(problem);
  inference.marginals(problem, Marginals::filtered, std::bind_front(&StepValues::write, &values));
  return values;
}

Matrix filtered_logs(const Problem& problem, std::size_t sequence) {
  const std::size_t steps = problem.data[sequence].length;
  const std::size_t states = problem.model.transition().inner_size();
  require_memory(8.0 * static_cast<double>(steps) * static_cast<double>(states),
                 cat("a sequence of ", steps, " steps with ", states, " states"));
  Matrix logs(steps, states);
  OnlineFilter filter;
  filter.extend(problem, sequence, [&](std::size_t step, std::span<const double> /*marginals*/) {
    std::ranges::copy(filter.logs(), logs.row(step).begin());
  });
  return logs;
}

Predecessors::Predecessors(const Model& model)
    : transition_(model.transition()),
      fixed_(transition_.covariates().empty() ? &model.entering() : nullptr) {
  for (State state = 0; const double weight : transition_.end_weights()) {
    if (weight > 0) ending_.add(state, weight, weight == 1 ? 0 : std::log(weight));
    ++state;
  }
  ending_.end_list();
}

EdgeLists::List Predecessors::listed(State state, const Block& covariates) {
  own_.clear();
  own_.add_entering(transition_, state, covariates);
  return own_[0];
}

bool share_back(const EdgeLists::List& edges, std::span<const double> logs,
                std::span<double> shares) {
  shares = shares.first(edges.size());
  double top = log_zero;
  for (std::size_t edge = 0; edge < edges.size(); ++edge)
    top = std::max(top, shares[edge] = logs[edges.states[edge]] + edges.log_weights[edge]);
  if (top == log_zero) return false;
  for (double& share : shares) share = std::exp(share - top);
  const double total = sum(shares);
  for (double& share : shares) share /= total;
  return true;
}

}  // namespace baum
