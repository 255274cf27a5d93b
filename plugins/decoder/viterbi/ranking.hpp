#pragma once

#include "baum/algorithm/decoder.hpp"
#include "baum/algorithm/way_back.hpp"

namespace baum::viterbi {

/// Lists paths in order, from the best score of every state at every step.
///
/// Read from its end, a path takes each state's best predecessor, but for some detours that each
/// lose a known amount. So every path is an earlier one in the list with one more detour, before
/// all of that one's own.
class Ranking {
 public:
  Ranking(const Problem& problem, const StepValues& scores);

  Paths best_paths(std::size_t sequence, double best_log_probability, std::size_t count);

 private:
  struct Detour {
    double loss;  ///< Of the whole path, against the best.
    std::size_t parent;
    std::size_t step;
    State state;
  };

  /// Returns the best state at `step`, given the edges that leave it for the rest of path `rank`,
  /// and offers the others as detours.
  State step_back(const EdgeLists::List& edges, std::size_t step, std::size_t rank, double loss);
  void offer(const Detour& detour);
  /// Keeps as many as are wanted, the last of which must be the worst.
  void trim();
  EdgeLists::List edges_into(State state, std::size_t step);
  Symbols follow_best();
  /// Follows a detour back until it meets the best path. Returns the first step that differs.
  std::size_t follow(const Detour& detour, std::size_t rank, Symbols& path);

  const Problem& problem_;
  const StepValues& values_;
  Predecessors predecessors_;
  Blocks covariates_;
  ConstTile scores_;
  std::vector<State> best_;  ///< By inner state.
  std::vector<State> stretch_;

  // The detours that may yet make the list. After the best path, a heap with the least on top.
  std::vector<Detour> waiting_;
  std::size_t wanted_ = 0;
  double bound_ = 0;  ///< A detour must lose less than this.
};

}  // namespace baum::viterbi
