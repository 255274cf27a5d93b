#pragma once

#include "baum/algorithm/decoder.hpp"
#include "baum/algorithm/lane_pass.hpp"

namespace baum::viterbi {

/// The max-product recursion over one batch. Ties go to the lowest state.
class Search final : public LanePass {
 public:
  /// Writes each core's part of its sequence's path. With `edges`, those replace the transition's
  /// operators.
  void run(const Problem& problem, const Batch& batch, std::span<Finding> findings,
           const EdgeTable* edges, std::span<Paths> results);

 private:
  /// Steps whose states are gathered, for all lanes, before they go to the paths.
  static constexpr std::size_t trail_steps = 256;

  void advance(Run run) override;
  void read_front(std::size_t lane, std::span<double> out) const override;
  double finish_lane(std::size_t lane) override;
  void retreat(Run run, LaneRange joining) override;
  void read_posterior(std::size_t step, std::size_t lane, std::span<double> out) const override;
  void finish_chunk(std::size_t /*first*/) override {}
  void write_trail(std::size_t first);

  const EdgeTable* edges_ = nullptr;
  std::span<Paths> results_;
  StepTable scores_;
  std::array<State, most_lanes> lasts_{};
  alignas(64) std::array<State, most_lanes> now_{};  ///< On the way back.
  alignas(64) std::array<State, trail_steps * most_lanes> trail_;
  alignas(64) std::array<State, trail_steps * most_lanes> by_lane_;
};

}  // namespace baum::viterbi
