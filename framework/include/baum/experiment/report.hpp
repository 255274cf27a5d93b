#pragma once

#include "baum/experiment/experiment.hpp"

namespace baum {

/// The first sequences of some data, with their paths.
struct Decoded {
  /// Sequences are taken whole, until there are so many steps.
  static constexpr std::size_t steps = 100'000;

  Dataset data;
  std::vector<Paths> paths;
};

/// The figures of a run's report for a model, as HTML to set into a page such as a notebook.
/// `data` may be null, and `restarts` empty.
std::string model_figures(const SavedModel& saved, const Dataset* data,
                          std::span<const Restart> restarts, std::size_t best);

}  // namespace baum
