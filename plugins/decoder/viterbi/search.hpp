#pragma once

#include <array>

#include "baum/algorithm/lanes.hpp"

namespace baum::viterbi {

/// What a search found for one sequence, or one window of it.
struct Found {
  std::vector<State> states;  ///< Inner states, from the core's first step to the window's last.
  double log_gain = 0;        ///< Of the best score over the core, and at a true end, of ending.
  std::optional<std::size_t> impossible_step;
  std::vector<double> scores_at_first;  ///< Before the evidence of the core's first step.
  std::vector<double> scores_at_end;    ///< The same for the step after its last.
};

/// The max-product recursion over one batch. Ties go to the lowest state.
class Search {
 public:
  /// `results` has an entry for each of the problem's sequences, which are `cut`'s windows if that
  /// is set.
  void run(const Problem& problem, const Batch& batch, const Cut* cut, std::span<Found> results);

 private:
  void go_forward(const Transition& transition);
  void finish_lane(std::size_t lane, std::span<const double> end);
  std::size_t first_impossible_step(std::size_t lane);
  void trace_back(const Transition& transition);

  Lanes lanes_;
  StepTable evidence_;
  StepTable scores_;
  std::array<Found*, most_lanes> found_{};
  std::array<double, most_lanes> totals_{};
};

}  // namespace baum::viterbi
