#pragma once

#include <exception>

#include "baum/algorithm/iterative_trainer.hpp"
#include "baum/base/log.hpp"

namespace baum {

/// One restart, which can be advanced a round at a time.
///
/// A checkpoint may be further on than the round that a resumed fit has come to. Until the rounds
/// catch up, the restart shows only that much of its history, so it is ranked as it was before.
class Attempt {
 public:
  /// What all the restarts of a fit share.
  struct Rules {
    const IterativeTrainer& trainer;
    const Model& model;
    const Training& training;
    Checkpoints checkpoints;
    std::size_t max_iterations;
    double tolerance;
    double steps;  ///< In all processes.
  };

  Attempt(const Rules& rules, std::size_t index);

  /// Runs until it stops or has made `horizon` iterations. Its failure ends it alone.
  void advance(std::size_t horizon, Progress& progress);

  bool is_finished() const { return !record_.stop_reason.empty() && shown_ == floors_.size(); }
  std::size_t floors() const { return shown_ == 0 ? 0 : floors_[shown_ - 1]; }
  /// Lower is better. A spike on a repeated value has a high likelihood and no meaning, so the
  /// floors that bind count before the objective does.
  std::tuple<bool, std::size_t, double, std::size_t> rank() const;

  Restart record() const;
  Outcome win(std::vector<Restart> restarts);

 private:
  std::size_t iterations() const { return record_.history.size() - 1; }
  void begin();
  void take_step();
  /// Why to stop now; empty to go on.
  std::string judge(double objective);

  void keep_record(Snapshot& snapshot);
  bool keep_ascent(Snapshot& snapshot);
  void save_if_due(bool is_over);

  const Rules& rules_;
  std::size_t index_;
  Checkpoints checkpoint_;
  std::unique_ptr<Ascent> ascent_;
  std::optional<Snapshot> saved_;  ///< The ascent of a checkpoint, until it is needed.
  Update update_;
  Restart record_;
  std::vector<std::size_t> floors_;  ///< Beside the history.
  std::size_t shown_ = 0;            ///< How many entries of those the rounds have come to.
  std::exception_ptr failure_;
  double best_ = log_zero;
  std::size_t stalls_ = 0;
  double seconds_ = 0;
  double saved_seconds_ = 0;
};

}  // namespace baum
