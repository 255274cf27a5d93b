#pragma once

#include "baum/model/transition.hpp"

namespace baum {

/// A transition's edges for one row of covariates, listed by the state that they enter.
class EdgeTable {
 public:
  struct Incoming {
    State from;
    double log_weight;
    double mantissa;  ///< From 1 up to 2.
    double exponent;  ///< The weight is mantissa * 2^exponent.
  };

  void build(const Transition& transition, const Block& covariates);

  std::size_t states() const { return firsts_.size() - 1; }
  std::size_t size() const { return edges_.size(); }
  /// In order of the state that they leave.
  std::span<const Incoming> into(std::size_t state) const {
    return {edges_.data() + firsts_[state], edges_.data() + firsts_[state + 1]};
  }

 private:
  std::vector<Incoming> edges_;
  std::vector<std::size_t> firsts_ = {0};
  std::vector<Edge> leaving_;
};

/// The edges at one side of each state, as plain arrays, for searches that follow a few states.
class EdgeLists {
 public:
  /// One state's edges, in order of the states at their other ends.
  struct List {
    std::size_t size() const { return states.size(); }
    /// The place of the edge with that other end, in a chain of `all` states; `size()` if none.
    std::size_t find(State other, std::size_t all) const {
      if (size() == all) return other;
      const auto found = std::ranges::lower_bound(states, other);
      return found != states.end() && *found == other ? found - states.begin() : size();
    }

    std::span<const State> states;
    const double* weights;
    const double* log_weights;
  };

  List operator[](std::size_t state) const {
    const std::size_t first = firsts_[state];
    return {{states_.data() + first, firsts_[state + 1] - first},
            weights_.data() + first,
            log_weights_.data() + first};
  }

  void clear();
  void add(State other, double weight, double log_weight);
  void end_list() { firsts_.push_back(states_.size()); }
  /// Each adds a whole list, for one row of covariates.
  void add_leaving(const Transition& transition, State from, const Block& covariates);
  void add_entering(const Transition& transition, State to, const Block& covariates);

 private:
  std::vector<std::size_t> firsts_ = {0};
  std::vector<State> states_;
  std::vector<double> weights_;
  std::vector<double> log_weights_;
};

}  // namespace baum
