#pragma once

#include "baum/algorithm/decoder.hpp"

namespace baum {

/// `count` independent paths from each sequence's posterior, by filtering forward and drawing
/// backward. They depend on `key` and the sequence's id alone. Throws ImpossibleSequence.
std::vector<Paths> draw_paths(const Problem& problem, const Inference& inference, std::size_t count,
                              std::uint64_t key);

}  // namespace baum
