#pragma once

#include <functional>
#include <vector>

#include "baum/algorithm/problem.hpp"

namespace baum {

inline constexpr std::size_t most_lanes = 32;

/// Sequences that advance together, one in each lane of a tile.
struct Batch {
  std::vector<std::size_t> sequences;  ///< Indices into the data, longest first.
  std::size_t lanes = 1;  ///< 1, or a multiple of 4 up to `most_lanes`. Spare ones idle.
};

/// Groups those `sequences` by length. `tables` is how many values the algorithm keeps per state
/// and step; batches narrow rather than take too much memory.
std::vector<Batch> plan_batches(const Problem& problem, std::size_t tables,
                                std::vector<std::size_t> sequences);
/// A batch for each sequence, in order.
std::vector<Batch> one_by_one(const Dataset& data);

/// The sum of what `add(batch, statistics)` adds for each batch, in parallel, and the same to the
/// bit at any thread count.
Statistics sum_statistics(const Problem& problem, const std::vector<Batch>& batches,
                          const std::function<void(const Batch&, Statistics&)>& add);

}  // namespace baum
