#pragma once

#include "baum/model/edge_table.hpp"

namespace baum::viterbi {

/// Adds the predicted scores to the log evidence in `scores`, then moves each lane's best score to
/// its entry of `totals`. Scores thus keep their precision, and how a tie falls does not hang on
/// the rounding of earlier steps. A lane with no possible state stays at log_zero.
void absorb(const Tile& predicted, const Tile& scores, double* totals);

/// The same for `steps` steps side by side, each followed by the prediction of the next.
void advance_by_edges(const EdgeTable& edges, const Tile& predicted, const Tile& scores,
                      std::size_t steps, double* totals);

/// Replaces each lane's state by its best predecessor.
inline void trace_by_edges(const EdgeTable& edges, const ConstTile& scores,
                           std::span<State> states) {
  for (std::size_t lane = 0; lane < states.size(); ++lane) {
    double best = log_zero;
    State best_state = 0;
    for (const EdgeTable::Incoming& edge : edges.into(states[lane])) {
      const double score = scores(edge.from, lane) + edge.log_weight;
      best_state = score > best ? edge.from : best_state;
      best = std::max(best, score);
    }
    // Paths mostly stay, and behind this branch the next step need not wait to see that they do.
    if (best_state != states[lane]) states[lane] = best_state;
  }
}

}  // namespace baum::viterbi
