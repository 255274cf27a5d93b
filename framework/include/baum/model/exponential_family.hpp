#pragma once

#include "baum/model/emission.hpp"

namespace baum {

/// Log densities as coefficients, a row per state, times features. A coefficient may be `log_zero`
/// if its feature is a whole number from 0 up.
class LinearScores {
 public:
  LinearScores() = default;
  explicit LinearScores(Matrix coefficients);

  ConstTile coefficients() const { return coefficients_.tile(); }
  void fill(ConstTile features, Tile out) const;
  /// For one state, and one column of features.
  double at(State state, ConstTile features) const;

 private:
  Matrix coefficients_;
  bool rules_out_ = false;
};

/// An emission with independent numeric columns, in each of which the log density is a sum of
/// coefficients times features of the value. Densities and statistics are then matrix products.
///
/// Feature 0 is always 1. A missing value has no features at all. Each parameter has a row per
/// state and a column per column of data.
class ExponentialFamily : public Emission, public ChosenDensities {
 public:
  /// `features` counts feature 0.
  ExponentialFamily(const ModelContext& context, std::size_t features)
      : Emission(context), features_(features) {}
  ~ExponentialFamily() override;

  std::vector<ColumnSpec> columns(const Names& offered) const final;
  void refresh() final;
  void log_densities(const Block& observations, Tile out) const final;
  void chosen_log_densities(const Block& observation, std::span<const State> states,
                            std::span<double> out) const final;
  std::size_t statistics_size() const final {
    return states().size() * scores_.coefficients().columns;
  }
  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const final;
  void update(std::span<double> statistics, Update& update) final;
  void sample(std::span<const State> states, Random& random, Tile out) const final;

 protected:
  /// The kind and the bounds of every column.
  virtual ColumnSpec support() const = 0;
  /// Fills the rows from 1 on with the features of the values. Those of NaN may be anything.
  virtual void describe(std::span<const double> values, Tile features) const = 0;
  /// One for each feature. `log_zero` is allowed for a feature that is 0 or 1.
  virtual std::vector<double> coefficients(State state, std::size_t column) const = 0;
  /// Sets the parameters that are not frozen, from each feature's weighted sum.
  virtual void estimate(State state, std::size_t column, std::span<const double> sums,
                        Update& update) = 0;
  virtual double draw(State state, std::size_t column, Random& random) const = 0;

  /// Whether `estimate` is wanted even where there is no data.
  virtual bool has_prior(const Update& update) const { return update.posterior.has_value(); }
  /// For `Posterior::Use::weights`: multiplies that density by exp(log_factor), until the next
  /// update.
  void weigh(State state, std::size_t column, double log_factor) {
    log_factors_(state, column) = log_factor;
  }

 private:
  ConstTile features_of(const Block& observations) const;

  std::size_t features_;
  Matrix log_factors_;
  LinearScores scores_;  ///< With each column's features side by side.
};

}  // namespace baum
