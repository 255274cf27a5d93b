#pragma once

#include <string>
#include <vector>

#include "baum/algorithm/inference.hpp"

namespace baum {

/// What a trainer works with. It refers to the first three.
struct Training {
  const Dataset& data;
  const Inference& inference;
  const Executor& executor;
  Random random;
  bool goes_on = false;  ///< Whether the model comes from an earlier fit, and needs no new starts.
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
};

struct Outcome {
  Model model;
  std::vector<Restart> restarts;
  std::size_t best = 0;  ///< The restart that gave the model.
  Update last_update;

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
  /// `model` has been adapted to the data, so it is complete.
  virtual Outcome train(Model model, const Training& training) const = 0;
};

/// Adapts `model` to the data, trains it, orders its states, and gives notice of anything doubtful.
Outcome fit(const Trainer& trainer, Model model, const Training& training);

/// Updates `model` from `gather(model)`, and again for as long as a part asks for another pass.
/// For weights that do not depend on the model, such as labels.
Update update_fully(Model& model, double default_pseudocount,
                    const std::function<Statistics(const Model&)>& gather);

}  // namespace baum
