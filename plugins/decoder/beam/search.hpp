#pragma once

#include <cmath>

#include "baum/algorithm/decoder.hpp"
#include "baum/algorithm/lanes.hpp"
#include "trail.hpp"

namespace baum::beam {

struct Limits {
  Limits widened() const { return {width > SIZE_MAX / 4 ? SIZE_MAX : 4 * width, 4 * margin + 1}; }

  std::size_t width = SIZE_MAX;
  double margin = HUGE_VAL;
};

/// The search over one sequence. Ties go to the lowest state.
class Search {
 public:
  struct Result {
    std::optional<Path> path;
    bool has_dropped = false;
    std::size_t last_step = 0;  ///< Without a path: where no state was left.
  };

  Result run(const Problem& problem, std::size_t sequence, const Limits& limits);

 private:
  struct Live {
    State state;
    double score;
  };

  /// Scores above `least` are kept, and so many `ties` at it.
  struct Cut {
    double least;
    std::size_t ties;
  };

  void start(const Transition& transition);
  void expand(const Model& model, const EdgeLists* fixed, std::size_t step);
  /// These two make `reached_`.
  template <typename EdgesOf>
  void follow_edges(const EdgesOf& edges_of);
  template <typename EdgesOf>
  void follow_rows(const EdgesOf& edges_of);
  /// Adds the evidence to the scores, and returns what was set aside from them all.
  double absorb(std::size_t step);
  Cut find_cut(const Limits& limits);
  /// Keeps the best states. True if it dropped any that was possible.
  bool prune(const Limits& limits);

  Lanes lanes_;
  Trail trail_;
  EdgeLists own_edges_;
  std::vector<Live> live_;
  // By state: the best way in so far, and its place in `live_`. Between steps, all are log_zero.
  Doubles best_;
  Doubles from_;

  // The states that the next step can be in, with their scores and evidence.
  std::vector<State> reached_;
  std::vector<double> scores_;
  std::vector<double> evidence_;
  std::vector<double> sums_;
  std::vector<double> ranked_;
  double top_ = 0;  ///< Of the scores, once they have their evidence.
};

}  // namespace baum::beam
