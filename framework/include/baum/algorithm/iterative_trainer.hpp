#pragma once

#include "baum/algorithm/trainer.hpp"
#include "baum/base/options.hpp"

namespace baum {

/// One restart in progress: a model, and whatever the algorithm carries from step to step.
class Ascent {
 public:
  explicit Ascent(Model start) : model(std::move(start)) {}
  virtual ~Ascent();

  /// One iteration. Afterwards, as after construction, `log_likelihood` is that of `model`.
  virtual void step(Update& update) = 0;
  /// Before the first step it may be `log_zero`, for none yet.
  virtual double objective() const { return log_likelihood + model.log_prior(); }

  /// For checkpoints: keeps all that `step` changes, besides the members below, and returns true.
  /// It restores into a newly begun ascent. Without it, an interrupted restart begins again.
  virtual bool keep(Snapshot& /*snapshot*/) { return false; }

  /// Called on the restart that won, which may add to the outcome. That has taken `model`.
  virtual void finish(Outcome& /*outcome*/) {}

  Model model;
  double log_likelihood = 0;
  bool is_last_step = false;  ///< Set before a step that no other will follow.
  bool may_stop = true;       ///< While this is cleared, a lack of progress does not end the fit.
};

class Attempt;

/// The one loop around every iterative algorithm: starting values, restarts, stopping, history
/// and checkpoints.
class IterativeTrainer : public Trainer {
 public:
  /// The keys that the loop reads, followed by the algorithm's `own`.
  static Schema options(std::int64_t max_iterations, double tolerance, const Schema& own = {});

  explicit IterativeTrainer(const Options& options);
  ~IterativeTrainer() override;

  Outcome train(Model model, const Training& training) const override;

  /// `training` outlives the result; `random` is this restart's own stream.
  virtual std::unique_ptr<Ascent> begin(Model start, const Training& training,
                                        Random random) const = 0;
  /// Whether every step raises the objective. If not, several without progress end the fit.
  virtual bool is_monotone() const { return true; }

 protected:
  std::size_t max_iterations() const { return max_iterations_; }
  /// Runs the loop on from the model of `earlier`, as a further stage of that fit.
  Outcome go_on(Outcome earlier, Training training) const;

 private:
  void race(std::span<Attempt*> ranked, std::size_t horizon, const Executor& executor) const;

  std::size_t max_iterations_;
  double tolerance_;
  std::size_t restarts_;  ///< 0 if unset.
  bool prunes_;
};

}  // namespace baum
