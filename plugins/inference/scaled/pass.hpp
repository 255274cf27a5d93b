#pragma once

#include "baum/algorithm/inference.hpp"
#include "baum/algorithm/lane_pass.hpp"

namespace baum::scaled {

/// What a pass is for. With neither a sink nor statistics, it only scores.
struct Task {
  Marginals kind = Marginals::smoothed;
  const MarginalSink* sink = nullptr;
  Statistics* statistics = nullptr;

  bool filters() const { return sink != nullptr && kind == Marginals::filtered; }
  bool goes_back() const { return statistics != nullptr || (sink != nullptr && !filters()); }
};

/// Forward-backward over one batch: what its two arithmetics share.
class Pass : public LanePass {
 public:
  /// False if it cannot vouch for some lane. It has then added no statistics.
  bool run(const Problem& problem, const Batch& batch, std::span<Finding> findings,
           const Task& task);

 protected:
  /// Calls `load`, shapes the tables and starts the front.
  virtual void prepare(const Problem& problem, const Batch& batch, std::span<Finding> findings) = 0;
  /// Adds the transition's statistics for the moves that leave a chunk, on the way back.
  virtual void count_moves(std::size_t first) = 0;

  void read_posterior(std::size_t step, std::size_t lane, std::span<double> out) const override;
  /// Gives the sink a chunk's marginals, which may be off by a factor at each step.
  void give_marginals(std::size_t first, ConstTile weights);

  Task task_;
  StepTable marginals_;

 private:
  void finish_chunk(std::size_t first) override;
  void count_boundaries(std::size_t first);

  std::size_t ends_counted_ = 0;
};

}  // namespace baum::scaled
