#pragma once

#include "baum/base/lazy.hpp"
#include "baum/data/collector.hpp"
#include "baum/model/edge_table.hpp"
#include "baum/model/emission.hpp"
#include "baum/model/statistics.hpp"
#include "baum/model/transition.hpp"

namespace baum {

/// Some parameters were neither given nor trained.
class IncompleteModel : public InputError {
 public:
  IncompleteModel(const Position& position, const Names& absent);
  ~IncompleteModel() override;
};

/// A transition and an emission over the same states. A copy shares nothing that can change.
class Model {
 public:
  /// `frozen` names what training must leave alone: `start`, `transition`, `emission.means`...
  Model(std::unique_ptr<Transition> transition, std::unique_ptr<Emission> emission,
        const Setting& frozen = {});
  Model(const Model& other);
  Model(Model&&) = default;
  Model& operator=(Model other) noexcept;
  ~Model() = default;

  const States& states() const { return emission_->states(); }
  const Transition& transition() const { return *transition_; }
  const Emission& emission() const { return *emission_; }
  /// Call `refresh` after changing parameters through these.
  Transition& transition() { return *transition_; }
  Emission& emission() { return *emission_; }
  void refresh();

  /// Only for a transition without covariates.
  const EdgeTable& edges() const;
  /// Whether the edges are fixed and number `most` at most. It costs no more than that many.
  bool has_few_edges(std::size_t most) const;

  /// What to read from data for this model, which must outlive the request.
  Request request(bool with_labels) const;
  /// The same for its covariates alone, at steps that are to be sampled or forecast.
  Request covariate_request() const;
  /// Takes symbols, widths and scales from the training data. Afterwards the model is complete.
  void adapt(const Dataset& data);
  /// Throws IncompleteModel, at `position`, unless every parameter has values.
  void require_complete(const Position& position = {}) const;
  /// Whether the user left out any parameter but `start`, which needs no search.
  bool needs_guesses() const;

  /// The M step. Afterwards `statistics` can be blended with those of the new parameters.
  void update(Statistics& statistics, Update& update);
  double log_prior() const;
  std::size_t free_parameters() const;

  /// Puts states that have no name, starting value or constraint in canonical order.
  /// Returns the former number of each state.
  std::vector<std::size_t> sort_states();

  /// The `model:` block.
  Setting save() const;

 private:
  using Named = std::pair<std::string, Parameter*>;
  std::vector<Named> named_parameters() const;
  void freeze(const Setting& name);

  std::unique_ptr<Transition> transition_;
  std::unique_ptr<Emission> emission_;
  Names frozen_;
  Lazy<EdgeTable> edges_;
};

}  // namespace baum
