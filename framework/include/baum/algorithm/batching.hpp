#pragma once

#include <array>
#include <functional>
#include <vector>

#include "baum/algorithm/problem.hpp"

namespace baum {

inline constexpr std::size_t most_lanes = 32;
using PerLane = std::array<double, most_lanes>;

/// A sequence, or part of one. Only its core counts; the steps around that are warm-up.
struct Window {
  static Window whole(const Dataset& data, std::size_t sequence) {
    const std::size_t length = data[sequence].length;
    return {.sequence = sequence, .length = length, .core_end = length, .id = sequence};
  }
  bool is_first() const { return offset + core_first == 0; }
  /// Any other goes at least one step past its core.
  bool is_last() const { return core_end == length; }

  std::size_t sequence = 0;
  std::size_t offset = 0;  ///< Of the window in its sequence.
  std::size_t length = 0;
  std::size_t core_first = 0;  ///< From the window's own first step.
  std::size_t core_end = 0;
  bool reaches_end = true;  ///< Of its sequence.
  std::size_t id = 0;       ///< Where its results go.
};

/// Windows that advance together, one in each lane of a tile.
struct Batch {
  std::vector<Window> windows;  ///< Longest first.
  std::size_t lanes = 1;        ///< 1, or a multiple of 8 up to `most_lanes`. Spare ones idle.
};

/// How many values a batch may keep for going back. Beyond that, memory is slower than computing a
/// second time, unless lanes are few or states many.
constexpr std::size_t most_kept_values(std::size_t states, std::size_t lanes) {
  constexpr std::size_t megabyte = (1 << 20) / sizeof(double);
  return std::max((lanes == 1 ? 24 : 6) * megabyte, states * megabyte / 4);
}

/// Groups windows by length.
std::vector<Batch> plan_batches(const Problem& problem, std::vector<Window> windows);
/// A batch for each sequence, in order.
std::vector<Batch> one_by_one(const Dataset& data);

using AddBatch = std::function<void(const Batch&, Statistics&)>;

/// What `add(batch, statistics)` adds for the batches, in parallel and in n lots: batch b goes to
/// lot b % n. The number depends on the problem alone, never on the threads.
std::vector<Statistics> statistics_by_lot(const Problem& problem, const std::vector<Batch>& batches,
                                          const AddBatch& add);
Statistics sum_of(std::vector<Statistics> lots);
/// Both of the above. The sum is the same to the bit at any thread count.
Statistics sum_statistics(const Problem& problem, const std::vector<Batch>& batches,
                          const AddBatch& add);

}  // namespace baum
