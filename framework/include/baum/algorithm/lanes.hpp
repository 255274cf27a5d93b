#pragma once

#include "baum/algorithm/windows.hpp"

namespace baum {

/// A batch's data laid out step by step: row `step * width() + lane`.
///
/// This is where algorithms meet the emission. Tables have a row per inner state and a column per
/// row from `first_step` on, and rule out the states that a label contradicts. A lane whose
/// sequence has ended repeats its last observation, so that an emission only ever sees real data.
class Lanes {
 public:
  /// `problem` and `batch` must outlive the use. With `cut`, the problem's data is its windows.
  void load(const Problem& problem, const Batch& batch, const Cut* cut = nullptr);

  std::size_t width() const { return batch_->lanes; }
  std::size_t steps() const { return lengths_.front(); }
  /// Lanes that hold a sequence. They come first, longest first.
  std::size_t used() const { return lengths_.size(); }
  std::size_t length(std::size_t lane) const { return lengths_[lane]; }
  std::size_t sequence(std::size_t lane) const { return batch_->sequences[lane]; }
  /// Each used lane's window: the whole sequence, unless it was cut.
  std::span<const Window> windows() const { return windows_; }
  const Window& window(std::size_t lane) const { return windows_[std::min(lane, used() - 1)]; }
  /// The first step that is in any lane's core.
  std::size_t first_counted_step() const { return first_counted_step_; }
  /// How many steps to take from the emission at once: a power of two, and at least 2.
  std::size_t chunk_steps() const;

  Block covariates(std::size_t first_step, std::size_t steps = 1) const {
    return covariates_.slice(first_step * width(), steps * width());
  }

  void log_evidence(std::size_t first_step, Tile out);
  /// Densities of at most 1. Adds the logarithms of what they were divided by to each lane's
  /// `log_divisors`, for the steps within its core.
  void evidence(std::size_t first_step, Tile out, std::span<double> log_divisors);
  /// Zeroes the columns of windows' warm-ups. False, and does nothing, if there are no others.
  bool keep_cores(std::size_t first_step, Tile table) const;
  /// Adds the emission's statistics. Steps past a sequence's end must have weight zero.
  void accumulate(std::size_t first_step, ConstTile weights, Statistics& statistics);

 private:
  Block arrange(std::span<const Column> columns, std::vector<Column>& copies);
  /// A table by outer state, for the emission of a chain that has inner states.
  Tile by_outer_state(std::size_t columns);
  [[noreturn]] void report_not_a_number(std::size_t first_step, ConstTile table,
                                        std::size_t state) const;
  template <typename Fill>
  void fill_table(std::size_t first_step, Tile out, double ruled_out, const Fill& fill);

  const Problem* problem_ = nullptr;
  const Batch* batch_ = nullptr;
  const DirectProbabilities* direct_ = nullptr;
  std::span<const State> outer_;
  std::vector<std::size_t> lengths_;
  std::vector<Window> windows_;
  std::size_t first_counted_step_ = 0;
  bool is_cut_ = false;
  std::vector<Column> observation_copies_;
  std::vector<Column> covariate_copies_;
  std::vector<Column> label_copies_;
  Block observations_;
  Block covariates_;
  Block labels_;
  Doubles outer_table_;
  Doubles shifts_;
};

/// A states-by-lanes tile for each step. Several steps lie side by side in one chunk, so that an
/// emission fills them in one call and they are still in cache when they are used.
class StepTable {
 public:
  enum class Keep { last_chunk, all };

  /// The contents are undefined afterwards.
  void shape(std::size_t states, const Lanes& lanes, Keep keep);

  std::size_t chunk_steps() const { return std::size_t{1} << chunk_shift_; }
  bool starts_chunk(std::size_t step) const { return (step & (chunk_steps() - 1)) == 0; }

  Tile step(std::size_t step) {
    const std::size_t within = step & (chunk_steps() - 1);
    return {values_.data() + (step >> chunk_shift_) * chunk_advance_ + within * lanes_, states_,
            lanes_, stride_};
  }
  /// The chunk that starts at `first_step`.
  Tile chunk(std::size_t first_step) {
    return step(first_step).slice(0, std::min(chunk_steps(), steps_ - first_step) * lanes_);
  }

 private:
  Doubles values_;
  std::size_t states_ = 0;
  std::size_t lanes_ = 0;
  std::size_t steps_ = 0;
  std::size_t stride_ = 0;
  std::size_t chunk_shift_ = 1;
  std::size_t chunk_advance_ = 0;
};

}  // namespace baum
