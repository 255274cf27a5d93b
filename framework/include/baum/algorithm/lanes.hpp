#pragma once

#include "baum/algorithm/batching.hpp"

namespace baum {

/// An underflow errs by less than 2^-1022. While every predicted weight stays above this, that is
/// a negligible share of each one, and shares never grow under non-negative linear maps.
inline constexpr double safe_weight = 0x1p-700;

/// A batch's data laid out step by step: row `step * width() + lane`.
///
/// This is where algorithms meet the emission. Tables have a row per inner state and a column per
/// row from `first_step` on, and rule out the states that a label contradicts. A lane whose
/// window has ended repeats its last observation, so that an emission only ever sees real data.
class Lanes {
 public:
  /// `problem` and `batch` must outlive the use.
  void load(const Problem& problem, const Batch& batch);

  std::size_t width() const { return width_; }
  std::size_t steps() const { return windows_.front().length; }
  /// Lanes that hold a window. They come first, longest first.
  std::size_t used() const { return windows_.size(); }
  const Window& window(std::size_t lane) const { return windows_[std::min(lane, used() - 1)]; }
  std::size_t length(std::size_t lane) const { return windows_[lane].length; }
  /// How many steps to take from the emission at once: a power of two, and at least 2.
  std::size_t chunk_steps() const { return chunk_steps_; }

  /// Valid until the next call.
  Block covariates(std::size_t first_step, std::size_t steps = 1) {
    return covariates_.at(first_step, steps);
  }

  void log_evidence(std::size_t first_step, Tile out);
  /// The same for one step and some inner states, in a batch of one lane.
  void log_evidence(std::size_t step, std::span<const State> states, std::span<double> out);
  /// Its sum along a path of the user's states, in such a batch.
  double log_evidence_along(std::span<const State> path);

  /// Densities, each column divided by something that leaves them at most 1.
  void evidence(std::size_t first_step, Tile out);
  /// The same without underflow, as `mantissas` * 2^`exponents`.
  void evidence(std::size_t first_step, Tile mantissas, Tile exponents);
  /// Adds the logarithms of those divisors, for some steps of the latest table.
  void add_log_divisors(std::size_t first_step, std::size_t end_step, PerLane& totals) const;

  /// Adds the emission's statistics. Steps past a window's end must have weight zero.
  void accumulate(std::size_t first_step, ConstTile weights, Statistics& statistics);

 private:
  /// `inner` itself, unless the chain has inner states: then room for a table by the user's.
  Tile by_outer_state(Tile inner, Scratch<double>& memory) const;
  /// From such a table to the inner states.
  void spread(ConstTile table, Tile out) const;
  void fill_logs(std::size_t first_step, Tile table);
  std::span<double> shifts_from(std::size_t first_step, std::size_t columns);
  void report_not_a_number(std::size_t first_step, ConstTile table) const;
  template <typename Fill>
  void fill_table(std::size_t first_step, Tile table, double ruled_out, const Fill& fill);

  const Problem* problem_ = nullptr;
  const DirectProbabilities* direct_ = nullptr;
  const ChosenDensities* chosen_ = nullptr;
  const PairDensities* paired_ = nullptr;
  std::span<const State> outer_;  ///< Empty if the emission's rows are the inner states already.
  std::size_t emitters_ = 0;      ///< Those rows.
  std::span<const Window> windows_;
  std::size_t width_ = 0;
  std::size_t chunk_steps_ = 0;
  Blocks observations_;
  Blocks covariates_;
  Blocks labels_;
  Scratch<double> outer_table_;
  Scratch<double> outer_exponents_;
  std::vector<State> outer_chosen_;
  Tile held_;  ///< Log evidence by the user's states, for a chunk from `held_first_step_` on.
  std::size_t held_first_step_ = 0;
  Doubles shifts_;
  std::size_t shifts_first_step_ = 0;
};

/// Adds the emission's statistics. `weights` has a row for each state or pair that it emits from.
void add_observations(const Model& model, const Block& observations, ConstTile weights,
                      Statistics& statistics);

/// A states-by-lanes tile for each step. Several steps lie side by side in one chunk, so that an
/// emission fills them in one call and they are still in cache when they are used.
class StepTable {
 public:
  /// Makes a ring for `chunks` chunks, which is a power of two or else enough for every step.
  /// The contents are undefined afterwards.
  void shape(std::size_t states, const Lanes& lanes, std::size_t chunks = 1);

  std::size_t chunk_steps() const { return std::size_t{1} << chunk_shift_; }
  bool starts_chunk(std::size_t step) const { return (step & (chunk_steps() - 1)) == 0; }

  Tile step(std::size_t step) const {
    const std::size_t chunk = (step >> chunk_shift_) & ring_mask_;
    const std::size_t within = step & (chunk_steps() - 1);
    return {values_ + chunk * states_ * stride_ + within * lanes_, states_, lanes_, stride_};
  }
  /// The chunk that starts at `first_step`.
  Tile chunk(std::size_t first_step) const {
    return step(first_step).slice(0, std::min(chunk_steps(), steps_ - first_step) * lanes_);
  }

 private:
  Scratch<double> memory_;
  double* values_ = nullptr;
  std::size_t states_ = 0;
  std::size_t lanes_ = 0;
  std::size_t steps_ = 0;
  std::size_t stride_ = 0;
  std::size_t chunk_shift_ = 1;
  std::size_t ring_mask_ = 0;
};

/// Throws ImpossibleSequence, with its first impossible step, if one of `log_weights` is log_zero.
void require_possible(const Problem& problem, std::span<const double> log_weights);

}  // namespace baum
