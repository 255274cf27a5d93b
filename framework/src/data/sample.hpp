#pragma once

#include "baum/data/archive.hpp"

namespace baum {

/// A part of the data that is enough to find its states in: some from all over it, since the start
/// of a sorted file says little about the rest, and the places that chance would miss. With
/// `may_cut` it takes stretches of long sequences.
Dataset sample_of(const Archive& archive, std::size_t most_bytes, Random& random, bool may_cut);

}  // namespace baum
