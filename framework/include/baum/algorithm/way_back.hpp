#pragma once

#include "baum/algorithm/inference.hpp"
#include "baum/base/temporary_file.hpp"

// For algorithms that keep a forward recursion's values, and go back over them on their own.

namespace baum {

/// A row of values, by inner state, for each step of some data.
class StepValues {
 public:
  explicit StepValues(const Problem& problem);

  /// Serves as a MarginalSink.
  void write(std::size_t sequence, std::size_t first_step, ConstTile rows) const;
  ConstTile of(std::size_t sequence) const {
    return table_.tile().band(first_rows_[sequence],
                              first_rows_[sequence + 1] - first_rows_[sequence]);
  }
  /// Says that so many rows were read, so that a table on disk takes little memory.
  void touched(std::size_t rows) const { table_.touched(rows); }

 private:
  std::vector<std::size_t> first_rows_;
  SpilledTable table_;
};

/// Calls `work(portion, first)` in parallel, for portions of the data whose StepValues are small if
/// their sequences allow. `first` is the place of a portion's first sequence in the whole.
void for_each_portion(const Problem& problem,
                      const std::function<void(const Problem&, std::size_t first)>& work);

/// Calls `work(begin, end)` in parallel, for shares of a list with `each` jobs for every sequence.
void for_each_share(const Problem& problem, std::size_t each,
                    const std::function<void(std::size_t begin, std::size_t end)>& work);

StepValues filtered_values(const Problem& problem, const Inference& inference);

/// Filtered marginals are right to rounding above this. Below it, use their logarithms.
inline constexpr double trusted_marginal = 0x1p-200;

/// Those logarithms, with a row per step. It is some ten times slower.
Matrix filtered_logs(const Problem& problem, std::size_t sequence);

/// Each state's incoming edges, with or without covariates. It serves one thread.
class Predecessors {
 public:
  explicit Predecessors(const Model& model);

  /// `covariates()` gives those of the step entered. Valid until the next call.
  template <typename Covariates>
  EdgeLists::List of(State state, const Covariates& covariates) {
    return fixed_ != nullptr ? (*fixed_)[state] : listed(state, covariates());
  }
  /// The states that can end a sequence, as if they led to one more.
  EdgeLists::List of_end() const { return ending_[0]; }

 private:
  EdgeLists::List listed(State state, const Block& covariates);

  const Transition& transition_;
  const EdgeLists* fixed_;
  EdgeLists own_;
  EdgeLists ending_;
};

/// The probability that each of `edges` was the one taken, given the logarithms of the filtered
/// marginals before it. False if none can have been.
bool share_back(const EdgeLists::List& edges, std::span<const double> logs,
                std::span<double> shares);

}  // namespace baum
