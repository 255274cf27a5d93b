#pragma once

#include "baum/data/dataset.hpp"

namespace baum {

/// Builds a dataset from copies of sequences, or of stretches of them.
class Excerpts {
 public:
  explicit Excerpts(std::size_t first_id = 0) { storage_.first_id = first_id; }

  std::size_t steps() const { return steps_; }

  /// Adds those steps as a sequence of their own.
  void add(const Dataset& data, std::size_t sequence, std::size_t first, std::size_t length);
  void add(const Dataset& data, std::size_t sequence) {
    add(data, sequence, 0, data[sequence].length);
  }
  /// Makes the observations and labels of some steps of the latest sequence missing.
  void hide(std::size_t first, std::size_t length);
  /// Makes the steps from `step` on lack the lagged values from before it.
  void forget_before(std::size_t step);
  /// Makes the observations of its first steps missing, while later steps still see them as lags.
  void warm_up(std::size_t steps);

  Dataset finish() &&;

 private:
  Dataset::Storage storage_;
  std::vector<std::size_t> lengths_;
  std::size_t steps_ = 0;
};

/// Makes one observation missing, in the columns that lag it too. Its sequence ends at row `end`.
void hide_value(std::span<Column> observations, std::size_t column, std::size_t row,
                std::size_t end);

}  // namespace baum
