#pragma once

#include "baum/algorithm/inference.hpp"
#include "baum/algorithm/lanes.hpp"
#include "baum/algorithm/windows.hpp"

namespace baum {

/// A recursion that goes forward over a batch and perhaps back, whatever its arithmetic.
///
/// This class minds the seams, the lanes that end early, and memory. A batch too long to keep is
/// taken in legs: going forward leaves a copy of the front at the start of each, and going back
/// computes each leg again from its copy.
class LanePass {
 public:
  virtual ~LanePass();

 protected:
  /// Steps within one chunk, in which no lane ends or meets a seam.
  struct Run {
    std::size_t first;
    std::size_t end;
  };
  /// Lanes from `first` up to `end`.
  using LaneRange = Run;

  /// What each lane's weights have been divided by.
  struct Divisors {
    alignas(64) PerLane logs;
    alignas(64) PerLane powers_of_two;
  };

  /// `kept_rows` is how many values a step must keep for going back; 0 if the pass will not.
  void load(const Problem& problem, const Batch& batch, std::span<Finding> findings,
            std::size_t front_rows, std::size_t kept_rows);
  /// Sets rows of the front to `form(weight)` of each start weight, or of a guess in a warm-up.
  void start_front(Tile rows, double (*form)(double)) const;
  /// False if the pass `has_failed`.
  bool go_forward();
  void go_back();

  /// Takes in the evidence of each step, and leaves in the front what that predicts for the next.
  virtual void advance(Run run) = 0;
  /// The logarithms of a lane's predicted weights.
  virtual void read_front(std::size_t lane, std::span<double> out) const = 0;
  /// The logarithm of the weight with which a lane ends, just after its last step.
  virtual double finish_lane(std::size_t lane) = 0;
  virtual bool has_failed(std::size_t /*live_lanes*/) const { return false; }

  /// Goes back over some steps, the last of which is the last of the `joining` lanes.
  virtual void retreat(Run run, LaneRange joining) = 0;
  /// For a step of the latest run.
  virtual void read_posterior(std::size_t step, std::size_t lane, std::span<double> out) const = 0;
  /// Called on the way back, when the chunk from `first` on is done.
  virtual void finish_chunk(std::size_t first) = 0;

  double end_weight(std::size_t lane, std::size_t state) const {
    return lanes_.window(lane).reaches_end ? end_[state] : 1;
  }
  /// Zeroes the columns of warm-ups in a chunk's table. False, and does nothing, if that is all.
  bool keep_cores(std::size_t first, Tile table) const;
  /// Gives `sink` each core's part of a chunk's table, with a row per step.
  void hand_over(std::size_t first, ConstTile table, const MarginalSink& sink);
  /// The first step of the chunk that `run` completes, if it does.
  std::optional<std::size_t> completed_chunk(Run run) const;

  const Transition* transition_ = nullptr;
  Lanes lanes_;
  std::size_t states_ = 0;
  std::vector<double> end_;
  Tile front_;  ///< All that the forward recursion carries from one step to the next.
  Divisors divisors_{};
  std::size_t kept_chunks_ = 1;  ///< For tables that are needed on the way back.
  std::size_t back_to_ = 0;      ///< The first step of the last chunk on the way back.

 private:
  /// A step at which a lane meets a seam: its core's first step, or the one after its last.
  struct Mark {
    std::size_t step;
    std::size_t lane;
    bool is_end;
  };

  Finding& finding(std::size_t lane) const { return findings_[lanes_.window(lane).id]; }
  Finding::Seam& seam(const Mark& mark) const;
  void plan_legs(std::size_t kept_rows);
  void cross(const Mark& mark);
  double log_divisor(std::size_t lane) const;
  std::span<double> whole_front() const { return {front_.data, front_.rows * front_.columns}; }
  std::span<double> checkpoint(std::size_t step);

  std::span<Finding> findings_;
  std::vector<double> start_;
  std::vector<Mark> marks_;
  Run every_core_{};  ///< The steps that are in all the lanes' cores, or past their sequences'
                      ///< ends.
  Run some_core_{};
  std::size_t leg_steps_ = 0;
  Scratch<double> front_memory_;
  Scratch<double> by_step_;
  Doubles checkpoints_;
};

}  // namespace baum
