#pragma once

#include "baum/algorithm/problem.hpp"

namespace baum {

/// Cuts the sequences into windows, and groups windows that look alike by k-means, a group for each
/// state. States with labelled steps start from those steps. The result does not depend on the
/// data's units.
class WindowClusters {
 public:
  WindowClusters(const Problem& problem, std::size_t window, Random& random);
  /// Groups single steps into so many cells, which have nothing to do with states.
  WindowClusters(const Dataset& data, std::size_t cells, Random& random);

  /// The state of the window that holds this step. Consecutive steps share the work.
  State state_at(const Sequence& sequence, std::size_t step);

 private:
  /// How one column turns into features.
  struct Scale {
    double mean = 0;
    double unit = 1;
    double reach = HUGE_VAL;  ///< In those units. Values beyond it count as that far.
    Matrix directions;        ///< For symbols: a random point for each.
  };

  void choose_scales(Random& random);
  void describe(const Sequence& sequence, std::size_t step, std::span<double> features) const;
  Matrix sample_windows(Random& random) const;
  std::vector<bool> place_labelled_centres();
  /// For states that come in order: they take the stretches between changes, whatever their
  /// clusters.
  void cut_sequences();
  void arrange_centres(const Transition& transition, Random& random);

  const Dataset& data_;
  std::size_t window_;
  std::vector<Scale> scales_;
  /// In their place, where a state has several modes: a window is known by the cells that it
  /// visits.
  std::unique_ptr<WindowClusters> cells_;
  std::size_t width_ = 0;
  Matrix centres_;
  std::unordered_map<std::size_t, std::vector<std::size_t>> cuts_;  ///< By a sequence's first row.
  std::vector<double> features_;
  std::size_t described_row_ = -1;
  State described_state_ = 0;
};

}  // namespace baum
