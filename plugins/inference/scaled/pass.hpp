#pragma once

#include "baum/algorithm/inference.hpp"
#include "baum/algorithm/lanes.hpp"
#include "steps.hpp"

namespace baum::scaled {

/// Forward and backward over one batch. It vouches for a lane only when it can prove that underflow
/// did not matter there; the other lanes add nothing to any result.
class Pass {
 public:
  enum class Goal { score, filter, smooth };

  void forward(const Problem& problem, const Batch& batch, Goal goal);
  /// After `forward` for smoothing. Adds to `statistics` unless that is null.
  void backward(Statistics* statistics);
  /// Hands over the filtered marginals, or after `backward` the smoothed ones.
  void emit(const MarginalSink& sink);

  bool is_exact(std::size_t lane) const { return likelihoods_[lane] > 0; }
  double log_likelihood(std::size_t lane) const { return log_likelihoods_[lane]; }

 private:
  /// Without `bounded`, gives up and returns false as soon as a weight is too small to be safe.
  bool run_forward(bool bounded);
  void predict(StepTable& table, std::size_t step) const;
  void finish_lane(std::size_t lane, bool bounded);
  void step_back(std::size_t step);
  void count_boundaries(Statistics& statistics);

  const Transition* transition_ = nullptr;
  std::vector<double> start_;
  std::vector<double> end_;
  Lanes lanes_;
  StepTable evidence_;
  StepTable scales_;
  StepTable forward_;
  StepTable lost_;
  StepTable backward_;
  StepTable entering_;  ///< At step t: backward times evidence of step t + 1.
  Running running_{};
  PerLane log_divisors_{};
  PerLane likelihoods_{};  ///< As scaled; 0 for a lane that is not exact.
  PerLane log_likelihoods_{};
  Doubles piece_;
};

}  // namespace baum::scaled
