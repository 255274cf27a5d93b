#pragma once

#include "baum/algorithm/problem.hpp"

namespace baum {

/// Cuts the sequences into windows, and groups windows that look alike by k-means, a group for each
/// state. States with labelled steps start from those steps. The result does not depend on the
/// data's units.
class WindowClusters {
 public:
  WindowClusters(const Problem& problem, std::size_t window, Random& random);

  /// The state of the window that holds this step. Consecutive steps share the work.
  State state_at(const Sequence& sequence, std::size_t step);

 private:
  /// How one column turns into features.
  struct Scale {
    double mean = 0;
    double unit = 1;
    Matrix directions;  ///< For symbols: a random point for each.
  };

  void describe(const Sequence& sequence, std::size_t step, std::span<double> features) const;
  Matrix sample_windows(Random& random) const;
  std::vector<bool> place_labelled_centres();
  void place_other_centres(const Matrix& points, const std::vector<bool>& placed, Random& random);
  void refine_centres(const Matrix& points, const std::vector<bool>& fixed);
  void sort_centres();
  State nearest(std::span<const double> features) const;

  const Dataset& data_;
  std::size_t window_;
  std::vector<Scale> scales_;
  std::size_t width_ = 0;
  Matrix centres_;
  std::vector<double> features_;
  std::size_t described_row_ = -1;
  State described_state_ = 0;
};

}  // namespace baum
