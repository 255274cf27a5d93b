#pragma once

#include "past.hpp"

namespace baum::fixed_lag {

/// Carries later marginals back to earlier steps, and picks each step's likeliest state.
///
/// With f the filtered and p the predicted marginals, the smoothed ones are
/// s(t) = f(t) * backward(s(t + 1) / p(t + 1)), which needs no rescaling. Where a p is too small to
/// trust, its share is left out, and if that is missed in the sum the step is redone in logarithms.
class Smoother {
 public:
  explicit Smoother(const Model& model) : model_(model), transition_(model.transition()) {}

  /// The steps from `first` on, one for each of `out`, each given the `lag` steps after it.
  void decide(const Past& past, std::size_t first, std::size_t lag, std::span<State> out);
  /// The last steps, given that the sequence ends there. False if it cannot.
  bool decide_last(const Past& past, std::span<State> out);

 private:
  /// Fills the tables, which have a column per step, from `first` on.
  void prepare(const Past& past, std::size_t first, std::size_t steps);
  /// Steps side by side in the lanes, each going back on its own.
  void smooth_apart(const Past& past, std::size_t first, std::size_t lag, Tile out);
  /// Through one step that lies within the lag of them all, at a cost that ignores the lag.
  void smooth_through_anchor(std::size_t lag, Tile out);
  /// Returns the places in `out` of the steps whose marginals do not sum to 1.
  std::vector<std::size_t> choose(ConstTile smoothed, std::span<State> out);

  const Model& model_;
  const Transition& transition_;
  Tile filtered_;
  Tile gains_;  ///< Filtered over predicted.
  std::array<Scratch<double>, 6> memory_;
};

}  // namespace baum::fixed_lag
