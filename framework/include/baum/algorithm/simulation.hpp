#pragma once

#include <functional>

#include "baum/algorithm/inference.hpp"

namespace baum {

/// Consecutive simulated steps.
struct Sampled {
  std::vector<State> states;
  std::vector<std::size_t> steps;  ///< Each one's place in its sequence; 0 begins a new sequence.
  Matrix observations;             ///< A row per column of data, a column per step.
};

/// Simulates sequences of `length` steps, or fewer if the chain ends first. Hands them to `sink` in
/// order, some thousands of steps at a time.
void sample(const Model& model, std::size_t sequences, std::size_t length, Random& random,
            const std::function<void(const Sampled&)>& sink);

/// Calls `sink(sequence, horizon, states)` with the distribution of the state 1 to `steps` steps
/// past each sequence's end, given that the sequence goes on that far.
void forecast_states(
    const Inference& inference, const Problem& problem, std::size_t steps,
    const std::function<void(std::size_t, std::size_t, std::span<const double>)>& sink);

/// Describes the observation that a distribution over states predicts: the probability of each
/// symbol, or each column's mean and standard deviation. It is empty if the emission gives neither.
class Prediction {
 public:
  Prediction(const Emission& emission, std::span<const Column> columns);

  const Names& names() const { return names_; }
  std::vector<double> operator()(std::span<const double> states) const;

 private:
  Names names_;
  Matrix expectations_;  ///< By state: of each symbol's indicator, or of each column.
  Matrix variances_;
};

}  // namespace baum
