#pragma once

#include "baum/algorithm/inference.hpp"
#include "baum/algorithm/lanes.hpp"
#include "seam_record.hpp"
#include "steps.hpp"

namespace baum::scaled {

/// Forward and backward over one batch. It vouches for a lane only when it can prove that underflow
/// did not matter there; the other lanes add nothing to any result.
class Pass {
 public:
  enum class Goal { score, filter, smooth };

  /// With `seams`, the problem's sequences are the windows of its cut, and only their cores count.
  void forward(const Problem& problem, const Batch& batch, Goal goal, SeamRecord* seams);
  /// After `forward` for smoothing. Adds to `statistics` unless that is null.
  void backward(Statistics* statistics);
  /// Hands over the filtered marginals, or after `backward` the smoothed ones.
  void emit(const MarginalSink& sink);

  std::size_t used() const { return lanes_.used(); }
  std::size_t sequence(std::size_t lane) const { return lanes_.sequence(lane); }
  bool is_exact(std::size_t lane) const { return likelihoods_[lane] > 0; }
  double log_likelihood(std::size_t lane) const { return log_scales_[lane] + log_divisors_[lane]; }

 private:
  /// Without `bounded`, gives up and returns false as soon as a weight is too small to be safe.
  bool run_forward(bool bounded);
  void predict(StepTable& table, std::size_t step) const;
  void cross_seam(const SeamMark& mark);
  void finish_lane(std::size_t lane, bool bounded);
  double end_weight(std::size_t lane, std::size_t state) const {
    return lanes_.window(lane).is_last ? end_[state] : 1;
  }
  double log_unscaled(double total, std::size_t lane) const;

  void step_back(std::size_t step);
  void finish_chunk(std::size_t first, Statistics* statistics);
  void count_boundaries(Statistics& statistics);

  const Transition* transition_ = nullptr;
  SeamRecord* seams_ = nullptr;
  std::vector<SeamMark> marks_;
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
  PerLane log_scales_{};   ///< What the total weight gains over the core.
  PerLane likelihoods_{};  ///< As scaled; 0 for a lane that is not exact.
  Doubles piece_;
};

}  // namespace baum::scaled
