#pragma once

#include "past.hpp"

namespace baum::fixed_lag {

/// What `Smoother` does, edge by edge and from logarithms, so that no state is too unlikely.
class LogSmoother {
 public:
  /// `past` must outlive it.
  LogSmoother(const Model& model, const Past& past);

  /// Sets `out[place]` for each of `places`, which count from the step `first` and are in order.
  void decide(std::size_t first, std::span<const std::size_t> places, std::size_t lag,
              std::span<State> out);
  bool decide_last(std::span<State> out);

 private:
  /// Calls `visit(from, share)` with the probability of each state before `state`, at `step`.
  template <typename Visit>
  void for_each_share(State state, std::size_t step, const Visit& visit);
  /// From the marginals at `step` to those one earlier.
  void go_back(std::size_t step, std::vector<double>& marginals);
  void decide_through_anchor(std::size_t first, std::size_t lag, std::span<State> out);
  State likeliest(std::span<const double> marginals) const;

  const Model& model_;
  const Past& past_;
  ConstTile logs_;
  Predecessors predecessors_;
  std::vector<double> shares_;
  std::vector<double> later_;
};

}  // namespace baum::fixed_lag
