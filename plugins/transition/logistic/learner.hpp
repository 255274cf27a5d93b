#pragma once

#include "baum/model/model_part.hpp"
#include "softmax_fit.hpp"

namespace baum::logistic {

/// The intercepts, then each covariate's slopes.
using Tables = std::vector<Parameter>;

/// The statistics and the updates of all the states' coefficients. It takes them about the
/// covariates' medians, so that their products keep their digits.
class Learner {
 public:
  Learner(std::size_t states, std::size_t covariates)
      : states_(states), fit_(states, 1 + covariates), centres_(covariates), trials_(states) {}

  void adapt(std::span<const ColumnSummary> columns);
  /// Returns the coefficients, with the row `to * states + from`.
  Matrix refresh(const Tables& tables);
  void keep(Snapshot& snapshot) { snapshot.keep(trials_); }
  /// One column of features: 1 and the medians.
  Matrix centre() const;

  /// Features as `add` takes them. They are valid until the next call on that thread.
  struct Features {
    ConstTile plain;
    ConstTile centred;
    ConstTile products;
  };
  Features expand(ConstTile plain) const;

  std::size_t statistics_size() const { return states_ * fit_.statistics_size(); }
  /// `uses` and `probabilities` have a row for each state entered.
  void add(std::size_t from, ConstTile uses, ConstTile probabilities, const Features& features,
           std::span<double> statistics) const;
  /// Updates one state's coefficients from `statistics` and `prior` together, and leaves the prior
  /// out of the statistics. Returns how often the state moved.
  double update(std::size_t from, std::span<double> statistics, std::span<const double> prior,
                Tables& tables, Update& update);

 private:
  /// How a change to the centred features' coefficients changes that of a plain one.
  double plain_change(const Tables& tables, std::span<const double> centred,
                      std::size_t feature) const;
  /// With that multiple of the steps that are on trial.
  Matrix coefficients_at(const Tables& tables, double multiple) const;

  std::size_t states_;
  SoftmaxFit fit_;
  std::vector<double> centres_;
  std::vector<double> least_;  ///< Of each centred feature in the training data.
  std::vector<double> most_;
  std::vector<Matrix> trials_;  ///< By from-state.
  std::vector<Matrix> tried_;   ///< The coefficients at each multiple of them.
};

}  // namespace baum::logistic
