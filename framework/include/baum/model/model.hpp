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
  /// The emission, if it emits from the transition's pairs of states; else null.
  const PairDensities* pair_emission() const;

  /// Only for a transition without covariates.
  const EdgeTable& edges() const;
  const EdgeLists& entering() const;
  const EdgeLists& leaving() const;
  /// Whether the edges are fixed and number `most` at most. It costs no more than that many.
  bool has_few_edges(std::size_t most) const;

  /// What to read from data for this model, which must outlive the request.
  Request request(bool with_labels) const;
  /// The same for its covariates alone, at steps that are to be sampled or forecast.
  Request covariate_request() const;
  /// Takes symbols, widths and scales from the training data. Afterwards the model is complete.
  void adapt(const Dataset& data);
  void adapt(std::span<const ColumnSummary> observations,
             std::span<const ColumnSummary> covariates);
  /// Throws IncompleteModel, at `position`, unless every parameter has values.
  void require_complete(const Position& position = {}) const;
  /// Whether the user left out any parameter but `start`, which needs no search.
  bool needs_guesses() const;

  /// The M step. Afterwards `statistics` can be blended with those of the new parameters.
  void update(Statistics& statistics, Update& update);
  double log_prior() const;
  std::size_t free_parameters() const;

  /// Each parameter under the name that `frozen` knows it by, the transition's first.
  using Named = std::pair<std::string, const Parameter*>;
  std::vector<Named> parameters() const;
  /// Their values, end to end.
  std::vector<double> values() const;
  /// Sets those that are not frozen, and refreshes.
  void set_values(std::span<const double> values);
  /// All that training changes. It restores only into a copy of the model that it came from.
  void keep(Snapshot& snapshot);

  /// Whether reordering the parameters is all that renumbering the states takes.
  bool treats_states_alike() const;
  /// Where each of `values()` would come from, if state `order[i]` became state i.
  std::vector<std::size_t> reordered_cells(std::span<const std::size_t> order) const;
  /// `values()` in that order; or as they are, if that would move anything that is fixed.
  std::vector<double> reordered_values(std::span<const std::size_t> order) const;

  /// Puts states that have no name, starting value or constraint in canonical order.
  /// Returns the former number of each state.
  std::vector<std::size_t> sort_states();

  /// The `model:` block.
  Setting save() const;

 private:
  std::vector<std::pair<std::string, Parameter*>> named_parameters() const;
  void freeze(const Setting& name);

  std::unique_ptr<Transition> transition_;
  std::unique_ptr<Emission> emission_;
  Names frozen_;
  struct Derived {
    Lazy<EdgeTable> edges;
    Lazy<EdgeLists> entering;
    Lazy<EdgeLists> leaving;
  };
  Derived derived_;
};

}  // namespace baum
