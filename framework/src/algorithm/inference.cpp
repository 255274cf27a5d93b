#include "baum/algorithm/inference.hpp"

#include <cmath>

#include "baum/algorithm/sequence_view.hpp"

namespace baum {

Inference::~Inference() = default;

Matrix pair_posteriors(const Problem& problem, std::size_t sequence, const Trellis& trellis) {
  SequenceView view(problem, sequence);
  const std::size_t states = problem.model.states().size();
  require_memory(8.0 * static_cast<double>(view.steps()) * static_cast<double>(states * states),
                 "the pair posteriors");
  Matrix pairs(view.steps() - 1, states * states, log_zero);
  for (std::size_t step = 1; step < view.steps(); ++step) {
    const std::span<double> row = pairs.row(step - 1);
    for (State from = 0; from < static_cast<State>(view.states()); ++from) {
      for (const LogEdge& edge : view.successors(from, step)) {
        double& pair = row[view.outer(from) * states + view.outer(edge.to)];
        pair =
            log_add(pair, trellis.forward(step - 1, from) + edge.log_weight +
                              view.log_evidence(step, edge.to) + trellis.backward(step, edge.to));
      }
    }
    const double top = *std::ranges::max_element(row);
    for (double& pair : row) pair = std::exp(pair - top);
    const double total = sum(row);
    for (double& pair : row) pair /= total;
  }
  return pairs;
}

Matrix state_marginals(const Inference& inference, const Problem& problem, Marginals kind) {
  const std::size_t states = problem.model.states().size();
  require_memory(8.0 * static_cast<double>(problem.data.steps()) * static_cast<double>(states),
                 "the table of marginals");
  Matrix result(problem.data.steps(), states);
  fill_marginals(inference, problem, kind, result.tile(), [](std::size_t /*rows*/) {});
  return result;
}

void fill_marginals(const Inference& inference, const Problem& problem, Marginals kind, Tile out,
                    const std::function<void(std::size_t)>& written) {
  std::vector<std::size_t> first_rows = {0};
  for (const Sequence& sequence : problem.data.sequences()) {
    first_rows.push_back(first_rows.back() + sequence.length);
  }
  inference.marginals(problem, kind, [&](std::size_t sequence, std::size_t first, ConstTile piece) {
    for (std::size_t step = 0; step < piece.rows; ++step) {
      fold_inner_states(problem.model.transition(), piece.row(step),
                        out.row(first_rows[sequence] + first + step));
    }
    written(piece.rows);
  });
}

}  // namespace baum
