#pragma once

#include "baum/algorithm/lanes.hpp"

namespace baum {

/// Filters one sequence that comes in pieces. It keeps one logarithm per state, so nothing
/// underflows.
class OnlineFilter {
 public:
  /// Takes `sequence` of the problem as the next piece, and calls `sink(step, marginals)` for each
  /// of its steps, by inner state. Throws ImpossibleSequence.
  void extend(const Problem& problem, std::size_t sequence,
              const std::function<void(std::size_t, std::span<const double>)>& sink);
  /// Those of the latest step as logarithms.
  std::span<const double> logs() const { return logs_; }

 private:
  void predict(const Model& model, const Block& covariates);

  std::size_t steps_ = 0;
  std::vector<double> logs_;
  std::vector<double> marginals_;
  std::vector<double> predicted_;
};

}  // namespace baum
