#pragma once

#include <optional>
#include <span>
#include <vector>

#include "baum/base/component.hpp"
#include "baum/base/options.hpp"
#include "baum/base/snapshot.hpp"
#include "baum/data/block.hpp"
#include "baum/model/parameter.hpp"
#include "baum/model/update.hpp"

namespace baum {

/// What the `model:` block says beside its transition and emission.
struct ModelContext {
  States states{1};
  Setting start;
  Setting end;
};

/// What emissions and transitions have in common: parameters, and statistics to learn them from.
///
/// Statistics are a flat array of doubles that starts at zero. They must add and scale: those of
/// two sets of data sum to those of their union. Const members are called from many threads at
/// once.
class ModelPart : public Component {
 public:
  explicit ModelPart(const ModelContext& context) : states_(context.states) {}
  ~ModelPart() override;

  const States& states() const { return states_; }

  /// Every table that training may change. The first one ranks the states for canonical order.
  virtual std::vector<Parameter*> parameters() = 0;
  std::vector<const Parameter*> view_parameters() const;
  bool is_complete() const;

  /// Called once with the training data's columns. Gives each parameter that has no values yet any
  /// valid ones, the same for all states; the trainer then finds better.
  virtual void adapt(std::span<const ColumnSummary> columns) = 0;
  /// Called whenever parameters have changed, once all have values: rebuild what derives from them.
  virtual void refresh() {}
  /// For checkpoints: whatever `update` changes besides the parameters, and `refresh` does not
  /// rebuild. Few parts have any.
  virtual void keep(Snapshot& /*snapshot*/) {}

  virtual std::size_t statistics_size() const = 0;
  /// The prior's share of the objective that `update` maximises under EM.
  virtual double log_prior() const { return 0; }
  virtual std::size_t free_parameters() const;
  /// Writes into this part's block what reading it back needs: by default, the parameters.
  virtual void save(Setting& block) const;
  /// That whole block, without the keys that are unset.
  Setting saved() const;

 private:
  States states_;
};

/// `value(column)` for each column, as a row for `Parameter::default_to`.
template <typename Value>
std::vector<double> for_each_column(std::span<const ColumnSummary> columns, const Value& value) {
  std::vector<double> values;
  for (const ColumnSummary& column : columns) values.push_back(value(column));
  return values;
}

}  // namespace baum
