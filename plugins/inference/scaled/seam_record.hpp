#pragma once

#include "baum/algorithm/windows.hpp"

namespace baum::scaled {

/// What each window of a cut found at its two seams: a row per window.
struct SeamRecord {
  SeamRecord(const Cut& recorded, std::size_t states)
      : cut(recorded),
        predicted_at_first(recorded.windows.size(), states),
        predicted_at_end(predicted_at_first),
        backward_before_first(predicted_at_first),
        backward_before_end(predicted_at_first) {}

  /// The first window's forward weights are true, so by induction all are; likewise backward.
  bool holds(bool with_backward) const {
    for (std::size_t index = 0; index < cut.windows.size(); ++index) {
      if (cut.windows[index].is_first) continue;
      if (!are_proportional(predicted_at_end.row(index - 1), predicted_at_first.row(index)))
        return false;
      if (with_backward &&
          !are_proportional(backward_before_first.row(index), backward_before_end.row(index - 1)))
        return false;
    }
    return true;
  }

  const Cut& cut;
  Matrix predicted_at_first;
  Matrix predicted_at_end;
  Matrix backward_before_first;
  Matrix backward_before_end;
};

}  // namespace baum::scaled
