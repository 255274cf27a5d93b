#pragma once

#include "pass.hpp"

namespace baum::scaled {

/// Plain doubles, rescaled at each step, through the transition's operators. It fails as soon as a
/// weight is so small that underflow might matter.
class PlainPass final : public Pass {
 private:
  void prepare(const Problem& problem, const Batch& batch, std::span<Finding> findings) override;
  void advance(Run run) override;
  void read_front(std::size_t lane, std::span<double> out) const override;
  double finish_lane(std::size_t lane) override;
  bool has_failed(std::size_t live_lanes) const override;
  void retreat(Run run, LaneRange joining) override;
  void count_moves(std::size_t first) override;

  StepTable evidence_;  ///< Once it is used, times the step's scale.
  StepTable forward_;
  StepTable entering_;           ///< At step t: backward times evidence of step t + 1.
  alignas(64) PerLane least_{};  ///< Predicted weight so far.
  PerLane likelihoods_{};        ///< As scaled.
  bool has_unsafe_end_ = false;
};

}  // namespace baum::scaled
