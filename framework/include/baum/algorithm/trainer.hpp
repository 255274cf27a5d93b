#pragma once

#include <string>
#include <vector>

#include "baum/algorithm/checkpoints.hpp"
#include "baum/algorithm/draws.hpp"
#include "baum/algorithm/inference.hpp"
#include "baum/data/archive.hpp"

namespace baum {

/// What a trainer works with. It refers to the first three.
struct Training {
  const Dataset& data;  ///< This process's share.
  const Inference& inference;
  const Executor& executor;
  Random random;
  bool goes_on = false;  ///< Whether the model comes from an earlier fit, and needs no new starts.
  /// All the data, if it was more than the trainer's `most_bytes`. Then `data` is a sample of it.
  const Archive* archive = nullptr;
  Setting memory;  ///< What an earlier fit left in its `Outcome::memory`.
  /// With several processes: all their data, or a sample of it, the same in each.
  const Dataset* common = nullptr;
  Checkpoints checkpoints;

  /// What to take scales and starting values from.
  const Dataset& overview() const { return common != nullptr ? *common : data; }
};

/// The state of a fit after `iteration` updates.
struct Iterate {
  std::size_t iteration = 0;
  double log_likelihood = 0;
  double objective = 0;  ///< What the trainer raises: the log-likelihood, plus any log prior.
  double seconds = 0;    ///< Spent on this restart so far.
};

struct Restart {
  std::string stop_reason;  ///< `converged`, `max_iterations`, `dropped`, `failed`...
  std::vector<Iterate> history;
  std::size_t floors = 0;  ///< Values that a floor held up in its last update.
  bool goes_on = false;    ///< Whether it is a further stage of the fit, and no new start.

  void keep(Snapshot& snapshot) { snapshot.keep(stop_reason, history, floors, goes_on); }
};

struct Outcome {
  Model model;
  std::vector<Restart> restarts;
  std::size_t best = 0;  ///< The restart that gave the model.
  Update last_update;
  std::optional<Draws> draws;
  Setting memory;  ///< Saved with the model, so that a later fit can take in more data.

  /// Records this as a further stage of the fit that made those restarts.
  void follow(const std::vector<Restart>& earlier);
  std::size_t starts() const { return std::ranges::count(restarts, false, &Restart::goes_on); }

  const Restart& chosen() const { return restarts[best]; }
  std::size_t iterations() const {
    return chosen().history.empty() ? 0 : chosen().history.back().iteration;
  }
};

/// Learns parameters. One that iterates derives from IterativeTrainer instead.
class Trainer : public Component {
 public:
  ~Trainer() override;

  /// Called when an experiment is assembled. Throws InputError, as `require` does, if the model
  /// lacks something that this trainer needs.
  virtual void check(const Model& /*model*/) const {}
  /// False for a trainer that only evaluates, and so needs every parameter given.
  virtual bool learns() const { return true; }
  /// What `Iterate::objective` is, where that is not the log-likelihood.
  virtual std::string objective_name() const { return "penalised log-likelihood"; }

  /// Above 0 for a trainer that can work from an archive: how much data it holds in memory at most.
  virtual std::size_t most_bytes() const { return 0; }

  /// `model` has been adapted to the data, so it is complete.
  virtual Outcome train(Model model, const Training& training) const = 0;

  /// Called last, once the states are in their final order.
  virtual void conclude(Outcome& /*outcome*/, const Training& /*training*/) const {}
};

/// Adapts `model` to the data, trains it, orders its states, and gives notice of anything doubtful.
Outcome fit(const Trainer& trainer, Model model, const Training& training);

/// The E step, and the log-likelihood, over all of the executor's processes.
Statistics expect_everywhere(const Model& model, const Dataset& data, const Training& training);
double score_everywhere(const Model& model, const Dataset& data, const Training& training);

/// Updates `model` from `gather(model)`, and again for as long as a part asks for another pass.
/// For weights that do not depend on the model, such as labels.
Update update_fully(Model& model, double default_pseudocount,
                    const std::function<Statistics(const Model&)>& gather);

}  // namespace baum
