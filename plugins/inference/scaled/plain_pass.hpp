#pragma once

#include "pass.hpp"
#include "plain_steps.hpp"

namespace baum::scaled {

/// Plain doubles, rescaled at each step, through the transition's operators. It vouches for a batch
/// only when it can prove that underflow did not matter.
class PlainPass final : public Pass {
 public:
  /// The proof that no predicted weight is small. It gives up as soon as one is.
  bool run_while_safe(const Problem& problem, const Batch& batch, std::span<Finding> findings,
                      const Task& task);
  /// The proof that a floor under the weights, far above what underflow can take, leaves the
  /// likelihood much the same. It costs another pass, and holds only for whole sequences.
  bool run_with_bound(const Problem& problem, const Batch& batch, std::span<Finding> findings,
                      const Task& task);

 private:
  enum class Mode : std::uint8_t { safe, floored, bounded };

  PlainStep tables_at(std::size_t step, std::ptrdiff_t direction) const;
  void prepare(const Problem& problem, const Batch& batch, std::span<Finding> findings) override;
  void advance(Run run) override;
  void read_front(std::size_t lane, std::span<double> out) const override;
  double finish_lane(std::size_t lane) override;
  bool has_failed(std::size_t live_lanes) const override;
  void retreat(Run run, LaneRange joining) override;
  void count_moves(std::size_t first) override;

  Mode mode_ = Mode::safe;
  std::vector<std::size_t> unentered_;
  StepTable evidence_;  ///< Only for going back.
  StepTable scales_;
  StepTable forward_;
  StepTable entering_;           ///< At step t: backward times evidence of step t + 1.
  alignas(64) PerLane least_{};  ///< Predicted weight so far.
  PerLane likelihoods_{};        ///< As scaled.
  PerLane floored_powers_{};     ///< The floored likelihood, as a power of two.
  bool has_unsafe_end_ = false;
};

}  // namespace baum::scaled
