#pragma once

#include "baum/model/sparse_transition.hpp"

namespace baum {

/// How a chain behaves over many steps, by the user's states. One that can end starts afresh each
/// time.
struct LongRun {
  /// `covariates` is one row, which holds at every step.
  explicit LongRun(const Transition& transition, const Block& covariates = {});

  /// The stationary distribution: each state's share of the steps. Where there are several, it is
  /// the one that the start leads to.
  std::vector<double> shares;
  /// The expected steps in a state on each visit: infinite if it is never left.
  std::vector<double> stays;
  /// The probability of each step. With inner states it is an average over them; a state that no
  /// path reaches then has none, and its stay is NaN.
  std::vector<SparseTransition::Arc> moves;
  std::vector<double> start;
  std::vector<double> end;  ///< Zeros unless the chain can end.
};

}  // namespace baum
