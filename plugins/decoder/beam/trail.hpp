#pragma once

#include <cstdint>
#include <vector>

#include "baum/model/states.hpp"

namespace baum::beam {

/// The tree of paths behind the live states. Branches that have died are cleared away in time, so
/// its memory follows the sequence's length, and not that times the width.
class Trail {
 public:
  static constexpr std::uint32_t none = UINT32_MAX;

  void clear();
  void begin_step();
  /// `from` is a place among the previous step's states, or `none`.
  void add(State state, std::uint32_t from) {
    nodes_.push_back({state, from == none ? none : previous_ + from});
  }

  /// To that place among the latest step's states.
  std::vector<State> path_to(std::uint32_t place) const;

 private:
  struct Node {
    State state;
    std::uint32_t parent;
  };

  void drop_dead_branches();

  std::vector<Node> nodes_;
  std::uint32_t previous_ = 0;  ///< Where the previous step's nodes begin.
  std::uint32_t latest_ = 0;
  std::size_t survivors_ = 0;  ///< Of the last clearing.
};

}  // namespace baum::beam
