#pragma once

#include "baum/algorithm/forecast.hpp"

namespace baum {

/// The exact mean and spread of a LinearResponse, whose later values depend on the unknown earlier
/// ones.
///
/// For each inner state it carries the products of (1, every column), times the state's
/// probability. They are taken about the last observation, so that they keep their digits.
class LinearForecast {
 public:
  /// `states` is the filtered distribution at the last step, by inner state.
  LinearForecast(const Problem& problem, std::size_t sequence, std::span<const double> states);

  /// Goes on by one step, which has these covariates of the emission and of the transition.
  void advance(const Block& inputs, const Block& covariates, Outlook& outlook);

 private:
  /// Takes one step's (1, columns) to the next one's 1 and inputs.
  Matrix shift(const Block& inputs) const;
  /// Those products, after the state has emitted.
  Matrix emitted(State state, const Matrix& shift, const Matrix& before) const;

  const Model& model_;
  std::span<const Column> columns_;
  std::vector<std::size_t> responses_;
  std::vector<double> origin_;
  std::vector<Matrix> products_;
};

}  // namespace baum
