#pragma once

#include "baum/algorithm/lanes.hpp"

namespace baum {

struct LogEdge {
  State to;
  double log_weight;
};

/// One sequence under a model, in logarithms and by inner state: all that a plain algorithm needs.
/// It holds steps × states values, and serves one thread. `problem` must outlive it.
class SequenceView {
 public:
  SequenceView(const Problem& problem, std::size_t sequence);
  SequenceView(const SequenceView&) = delete;
  SequenceView& operator=(const SequenceView&) = delete;

  std::size_t steps() const { return evidence_.rows(); }
  std::size_t states() const { return evidence_.columns(); }
  State outer(State inner) const { return transition_.outer(inner); }

  /// The states that a path can start in.
  const std::vector<LogEdge>& starts() const { return starts_; }
  /// The edges from `from`, at `step - 1`, into `step`. Valid until the next call for that state.
  const std::vector<LogEdge>& successors(State from, std::size_t step);
  double log_end(State state) const { return log_end_[state]; }
  /// `log_zero` where a label rules the state out.
  double log_evidence(std::size_t step, State state) const { return evidence_(step, state); }
  /// The same, with a row per step.
  const Matrix& log_evidence() const { return evidence_; }

  /// For covariates, and for adding the emission's statistics.
  Lanes& lanes() { return lanes_; }

 private:
  const Transition& transition_;
  Batch batch_;
  Lanes lanes_;
  Matrix evidence_;
  std::vector<LogEdge> starts_;
  std::vector<double> log_end_;
  std::vector<std::vector<LogEdge>> successors_;
  std::vector<Edge> scratch_;
};

}  // namespace baum
