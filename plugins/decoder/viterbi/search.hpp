#pragma once

#include "baum/algorithm/decoder.hpp"
#include "baum/algorithm/lane_pass.hpp"
#include "baum/base/pool.hpp"

namespace baum::viterbi {

/// The max-product recursion over one batch. Ties go to the lowest state.
class Search final : public LanePass {
 public:
  /// Writes each core's part of its sequence's path to `results`. With `scores` instead, it only
  /// goes forward, and gives that each step's best scores, less their maximum.
  struct Task {
    std::span<Paths> results;
    const MarginalSink* scores = nullptr;
  };

  /// With `edges`, those replace the transition's operators.
  void run(const Problem& problem, const Batch& batch, std::span<Finding> findings,
           const EdgeTable* edges, const Task& task);

 private:
  /// Steps whose states are gathered, for all lanes, before they go to the paths.
  static constexpr std::size_t trail_steps = 256;

  void advance(Run run) override;
  void read_front(std::size_t lane, std::span<double> out) const override;
  double finish_lane(std::size_t lane) override;
  void retreat(Run run, LaneRange joining) override;
  void read_posterior(std::size_t step, std::size_t lane, std::span<double> out) const override;
  void finish_chunk(std::size_t /*first*/) override {}
  void advance_by_operators(Run run);
  void write_trail(std::size_t first);

  const EdgeTable* edges_ = nullptr;
  Task task_;
  StepTable scores_;
  std::array<State, most_lanes> lasts_{};
  alignas(64) std::array<State, most_lanes> now_{};  ///< On the way back.
  alignas(64) std::array<State, trail_steps * most_lanes> trail_;
  alignas(64) std::array<State, trail_steps * most_lanes> by_lane_;
};

/// Runs searches over all of a problem's data.
class Searches {
 public:
  explicit Searches(const Options& options) : cutter_(options, Recursion::max_product) {}

  /// Each sequence's best log probability. Throws ImpossibleSequence.
  std::vector<double> run(const Problem& problem, const Search::Task& task) const;

 private:
  Cutter cutter_;
  Pool<Search> pool_;
};

}  // namespace baum::viterbi
