#pragma once

#include "baum/data/block.hpp"

namespace baum {

/// The steps from `first` to `end` of some sequences, longest first.
struct Stretch {
  std::span<const Sequence> lanes;
  std::size_t first;
  std::size_t end;
  std::ptrdiff_t ahead;  ///< How many steps away the stretch to be wanted next is likely to be.
};

/// Lays a stretch out step by step. A lane whose sequence has ended repeats its last value.
void interleave(const Symbols& symbols, const Stretch& stretch, Symbol* out);
/// The same for as many adjacent columns, from `numbers` on, as `out` has rows.
void interleave(const Numbers& numbers, const Stretch& stretch, const Tile& out);

}  // namespace baum
