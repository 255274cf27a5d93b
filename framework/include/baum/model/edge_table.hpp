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

}  // namespace baum
