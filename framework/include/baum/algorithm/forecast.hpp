#pragma once

#include "baum/algorithm/inference.hpp"

namespace baum {

/// What is expected some steps past the end of a sequence, given that it goes on that far.
struct Outlook {
  std::size_t sequence = 0;
  std::size_t horizon = 0;
  std::vector<double> states;
  std::vector<double> symbols;  ///< The probability of each symbol of each symbolic column.
  /// For each column that the emission produces. NaN where it has none, or does not know them.
  std::vector<double> means;
  std::vector<double> deviations;
};

/// Calls `sink` for each sequence, with each horizon from 1 to `steps`.
///
/// `covariates`, read by `Model::covariate_request`, has a row for each horizon: in one sequence
/// for them all, or in one of the same name for each.
void forecast(const Inference& inference, const Problem& problem, std::size_t steps,
              const std::function<void(const Outlook&)>& sink, const Dataset* covariates = nullptr);

/// Whether a forecast gives a mean for this one of the emission's columns.
bool forecasts_mean(const Emission& emission, std::span<const Column> columns, std::size_t column);

}  // namespace baum
