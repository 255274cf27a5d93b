#pragma once

#include "baum/base/matrix.hpp"
#include "baum/model/transition.hpp"

namespace baum {

class Model;

/// All that a pass over data tells a model, as one flat array that adds and scales.
/// Threads, processes and online EM combine their results through nothing else.
class Statistics {
 public:
  Statistics() = default;                   ///< Good only for being assigned to.
  explicit Statistics(const Model& model);  ///< All zero.

  double& log_likelihood() { return values_.back(); }
  double log_likelihood() const { return values_.back(); }
  std::span<double> emission() { return flat().first(emission_size_); }
  TransitionCounts transition();
  std::span<double> flat() { return values_; }
  std::span<const double> flat() const { return values_; }

  /// this = keep * this + weight * other.
  void blend(double keep, double weight, const Statistics& other);
  void add(const Statistics& other) { blend(1, 1, other); }
  void keep(Snapshot& snapshot) {
    snapshot.keep(emission_size_, moves_size_, inner_size_, values_);
  }

 private:
  std::size_t emission_size_ = 0;
  std::size_t moves_size_ = 0;
  std::size_t inner_size_ = 0;
  Doubles values_;
};

}  // namespace baum
