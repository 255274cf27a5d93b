#pragma once

#include "baum/model/model.hpp"

namespace baum {

/// Consecutive simulated steps.
struct Sampled {
  std::vector<State> states;
  std::vector<std::size_t> steps;  ///< Each one's place in its sequence; 0 begins a new sequence.
  /// A column per step. A row for each of the emission's columns, then for each of the
  /// transition's.
  Matrix observations;
};

/// Simulates sequences of `length` steps, or fewer if the chain ends first. Hands them to `sink` in
/// order, some thousands of steps at a time.
///
/// `covariates`, read by `Model::covariate_request`, has one sequence for them all, or one for
/// each.
void sample(const Model& model, std::size_t sequences, std::size_t length, Random& random,
            const std::function<void(const Sampled&)>& sink, const Dataset* covariates = nullptr);
/// The same with `length_of(sequence)` for each.
void sample(const Model& model, std::size_t sequences,
            const std::function<std::size_t(std::size_t)>& length_of, Random& random,
            const std::function<void(const Sampled&)>& sink, const Dataset* covariates = nullptr);

}  // namespace baum
