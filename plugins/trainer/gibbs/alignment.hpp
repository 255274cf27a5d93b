#pragma once

#include "baum/algorithm/decoder.hpp"

namespace baum::gibbs {

/// Where nothing tells the states apart, a chain may exchange their roles, and the mean of its
/// draws would mix them. This renumbers each draw so that its paths agree best with one fixed set.
class Alignment {
 public:
  Alignment(const Problem& problem, const std::vector<Paths>& paths);

  /// The values of `problem`'s model, whose posterior the paths were drawn from, renumbered.
  std::vector<double> aligned(const Problem& problem, const std::vector<Paths>& paths) const;

 private:
  struct Place {
    std::size_t sequence;
    std::size_t step;
    State state;
  };

  std::vector<Place> places_;        ///< Some thousands, from all over the data.
  std::vector<double> is_labelled_;  ///< By state. One that a label names keeps its number.
};

}  // namespace baum::gibbs
