#pragma once

#include "baum/algorithm/batching.hpp"
#include "baum/base/options.hpp"

// A long sequence becomes a batch. A filter forgets where it started, so the sequence is cut into
// windows that each start early from a guess. Every seam is then verified: the guess must have
// turned into what the neighbouring window found.

namespace baum {

/// What a pass found in one window.
struct Finding {
  /// A window's view of the step that follows a seam.
  struct Seam {
    std::vector<double> predicted;  ///< Logarithms, before that step's evidence.
    std::vector<double> posterior;  ///< Only if the pass went back.
  };
  struct Seams {
    Seam at_first;
    Seam at_end;
  };

  double log_weight = 0;  ///< The core's share of the sequence's; `log_zero` if that is impossible.
  std::unique_ptr<Seams> seams;
};

enum class Recursion { sum_product, max_product };

enum class Reach {
  forward,
  back,    ///< Forward, and then back.
  counts,  ///< The same, with statistics.
};

/// Works through a batch, and fills the findings that its windows' ids name. With `Reach::counts`
/// it is given statistics to add to. A step may be worked on again, and the last time counts.
using BatchWork = std::function<void(const Batch&, std::span<Finding>, Statistics*)>;

struct Solution {
  std::vector<double> log_weights;  ///< By sequence.
  Statistics statistics;            ///< Only with `Reach::counts`.
};

class Cutter {
 public:
  /// The `warm_up` key.
  static Option option();
  Cutter(const Options& options, Recursion recursion);

  /// Has `work` cover every step of the data, in parallel, until all seams hold. Nothing here
  /// depends on the threads.
  Solution solve(const Problem& problem, Reach reach, const BatchWork& work) const;

 private:
  std::optional<std::size_t> warm_up_;
  Recursion recursion_;
};

}  // namespace baum
