#pragma once

#include "support/support.hpp"

namespace baum::test {

using Rows = std::vector<Values>;
using Walk = std::vector<State>;

/// An HMM in plain numbers, with arithmetic that owes nothing to the code under test.
struct PlainHmm {
  Values start;
  Values end;  ///< Empty if sequences do not end by stopping.
  Rows moves;
  Rows symbols;  ///< For a categorical emission; else the two below.
  Rows means;
  Rows variances;

  struct Recipe {
    std::size_t states = 2;
    bool is_gaussian = false;
    std::size_t width = 2;  ///< Symbols or columns.
    double zeros = 0;       ///< The share of probabilities that are zero.
    bool can_end = false;
    double separation = 2;  ///< Of the means.
  };
  static PlainHmm random(const Recipe& recipe, Random& random);
  /// Any recipe with at most so many states.
  static PlainHmm random(std::size_t most_states, Random& random);

  std::size_t width() const { return means.empty() ? 1 : means[0].size(); }
  Model model() const;
  /// A sequence that the model can produce, with the share `missing` of its values left out.
  Values simulate(std::size_t steps, Random& random, double missing = 0,
                  Walk* walk = nullptr) const;
  double log_density(State state, const Values& sequence, std::size_t step) const;
  /// Of the path and of as many observations. It ends there if `ends` is set.
  double log_joint(const Walk& walk, const Values& sequence, bool ends = true) const;
};

/// Every path of a few steps, with its log probability.
struct Enumeration {
  Enumeration(std::size_t states, std::size_t steps,
              const std::function<double(const Walk&)>& log_joint);

  /// Posterior expectation of `value(path)`.
  double expect(const std::function<double(const Walk&)>& value) const;
  /// A row per step, a column per state.
  Values marginals() const;

  std::size_t states;
  std::vector<std::pair<Walk, double>> paths;
  double log_total = log_zero;
  double log_best = log_zero;
};

}  // namespace baum::test
