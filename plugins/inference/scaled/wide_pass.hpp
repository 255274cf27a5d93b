#pragma once

#include "pass.hpp"
#include "wide_steps.hpp"

namespace baum::scaled {

/// An exponent for every weight, edge by edge. It never fails, and costs in proportion to the
/// edges.
class WidePass final : public Pass {
 private:
  void prepare(const Problem& problem, const Batch& batch, std::span<Finding> findings) override;
  void advance(Run run) override;
  void read_front(std::size_t lane, std::span<double> out) const override;
  double finish_lane(std::size_t lane) override;
  void retreat(Run run, LaneRange joining) override;
  void count_moves(std::size_t first) override;

  Tile band(const Tile& table, Band which) const { return table.band(which * states_, states_); }
  /// The part of a run in one lane at one step, with the edges that its covariates give.
  WideRun alone(std::size_t step, std::size_t lane);
  Block covariates_after(std::size_t step, std::size_t lane);
  void retreat_over(Run run);
  void add_uses(const EdgeTable& edges, const Block& covariates);

  const EdgeTable* fixed_edges_ = nullptr;  ///< Null if there are covariates.
  EdgeTable own_edges_;
  StepTable kept_;
  Matrix last_;  ///< A row per lane: the marginals of its last step.
  Matrix later_;
  Matrix uses_;
};

}  // namespace baum::scaled
