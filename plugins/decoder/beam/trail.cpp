#include "trail.hpp"

#include <algorithm>

namespace baum::beam {

void Trail::clear() {
  nodes_.clear();
  survivors_ = previous_ = latest_ = 0;
}

void Trail::begin_step() {
  constexpr std::size_t never_worth_clearing = 1 << 18;
  if (nodes_.size() > 3 * survivors_ + never_worth_clearing) drop_dead_branches();
  previous_ = latest_;
  latest_ = static_cast<std::uint32_t>(nodes_.size());
}

void Trail::drop_dead_branches() {
  // Parents come before their children, so one pass back marks all that is alive.
  std::vector<std::uint32_t> places(latest_, none);
  places.resize(nodes_.size(), 0);
  for (std::size_t node = nodes_.size(); node-- > 0;) {
    if (places[node] != none && nodes_[node].parent != none) places[nodes_[node].parent] = 0;
  }
  std::uint32_t kept = 0;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    if (places[node] == none) continue;
    const Node own = nodes_[node];
    places[node] = kept;
    nodes_[kept++] = {own.state, own.parent == none ? none : places[own.parent]};
  }
  latest_ = places[latest_];
  nodes_.resize(survivors_ = kept);
  if (kept > none / 4) throw InputError("the beam holds too many paths; give it a smaller width");
  require_memory(48.0 * kept, "the beam's paths");
}

std::vector<State> Trail::path_to(std::uint32_t place) const {
  std::vector<State> states;
  for (std::uint32_t node = latest_ + place; node != none; node = nodes_[node].parent)
    states.push_back(nodes_[node].state);
  std::ranges::reverse(states);
  return states;
}

}  // namespace baum::beam
