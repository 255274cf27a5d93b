#pragma once

#include <map>

#include "baum/data/column.hpp"

namespace baum {

/// Builds the lagged columns that a model asks for, from data that may come in pieces.
class Lags {
 public:
  /// Consecutive rows of one sequence.
  struct Piece {
    std::size_t sequence;
    std::size_t length;
  };

  /// Notes the lagged ones among `specs`, and returns the others.
  std::vector<ColumnSpec> set_aside(const std::vector<ColumnSpec>& specs);
  bool empty() const { return lagged_.empty(); }
  /// Puts the lagged columns in their places among the others. With `remembers`, a later piece of
  /// a sequence goes on from its last.
  void insert(std::vector<Column>& columns, std::span<const Piece> pieces, bool remembers);
  /// The column that has each step's previous symbol in `source`, likewise.
  Column previous_symbols(ColumnSpec spec, const Column& source, std::span<const Piece> pieces,
                          bool remembers);
  void forget_before(std::size_t sequence);

 private:
  std::map<std::size_t, ColumnSpec> lagged_;  ///< By place.
  /// The latest values, oldest first, by sequence and place.
  std::map<std::pair<std::size_t, std::size_t>, std::vector<double>> pasts_;
  std::map<std::size_t, Symbol> last_symbols_;  ///< By sequence.
};

}  // namespace baum
