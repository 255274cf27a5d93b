#pragma once

#include "baum/algorithm/batching.hpp"
#include "baum/base/options.hpp"

// A long sequence becomes a batch. A filter forgets where it started, so the sequence is cut into
// windows that each start early from a guess. The algorithm then verifies, at every seam, that the
// guess has turned into what the neighbouring window found.

namespace baum {

/// Part of a sequence. Only its core counts; the steps around that are warm-up.
struct Window {
  std::size_t sequence = 0;
  std::size_t offset = 0;      ///< Of the window in its sequence.
  std::size_t core_first = 0;  ///< From the window's own first step.
  std::size_t core_end = 0;
  bool is_first = true;
  bool is_last = true;
};

/// Long sequences, cut up.
struct Cut {
  Dataset data;                 ///< Each window, as a sequence of its own.
  std::vector<Window> windows;  ///< The same, in the same order. A sequence's are consecutive.
};

enum class Recursion { sum_product, max_product };

enum class Seams {
  hold,
  differ,    ///< A longer warm-up may mend them.
  hopeless,  ///< The sequences must be done whole.
};

class Cutter {
 public:
  /// The `warm_up` key.
  static Option option();
  Cutter(const Options& options, Recursion recursion);

  /// Calls `attempt` on cuts of the long sequences, with longer warm-ups until the seams hold.
  /// Returns the sequences that are left to be done whole. Windows go on past their cores by a
  /// warm-up if `looks_ahead` is set, and else by one step. Nothing here depends on the threads.
  std::vector<std::size_t> solve_long(const Problem& problem, bool looks_ahead,
                                      const std::function<Seams(const Cut&)>& attempt) const;

 private:
  std::optional<std::size_t> warm_up_;
  Recursion recursion_;
};

/// Whether two vectors of weights are proportional, entry by entry, to rounding.
bool are_proportional(std::span<const double> a, std::span<const double> b);
/// The same for logarithms.
bool differ_by_a_constant(std::span<const double> a, std::span<const double> b);

/// Copies one lane of a tile.
void copy_lane(ConstTile tile, std::size_t lane, std::span<double> out);

/// A step at which a lane meets a seam: its core's first step, or the one after its last.
struct SeamMark {
  std::size_t step;
  std::size_t lane;
  bool is_end;
};

/// Those of a batch whose lanes hold `windows`, in order of step.
std::vector<SeamMark> seam_marks(std::span<const Window> windows);

}  // namespace baum
