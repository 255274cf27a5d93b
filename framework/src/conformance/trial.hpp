#pragma once

#include "conformance/law.hpp"

namespace baum::conformance {

/// A random model of the shipped dense and gaussian, with ragged sequences to run it on.
struct Trial {
  static constexpr std::size_t states = 3;

  struct Recipe {
    bool has_zeros = false;
    bool can_end = false;
    bool has_memory =
        false;  ///< A transition with inner states and a covariate, in place of dense.
    double separation = 1.5;  ///< Of the means, in standard deviations.
    std::size_t longest = 4;
    bool is_labelled = false;
    bool is_impossible = false;  ///< Its last sequence.
  };

  Trial(const Subject& subject, const Recipe& recipe, Random& random);
  Problem problem() const { return {model, data, *executor}; }

  Model model;
  /// Not drawn from the model: its means are off, and unless labelled it ignores the zeros.
  Dataset data;
  std::unique_ptr<Executor> executor;
};

}  // namespace baum::conformance
