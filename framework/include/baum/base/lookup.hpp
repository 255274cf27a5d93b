#pragma once

#include "baum/base/matrix.hpp"

namespace baum {

/// A table with a row for each key, from `first_key` up, that is read for many keys at once.
class Lookup {
 public:
  Lookup() = default;
  explicit Lookup(Matrix rows, std::int32_t first_key = 0);

  ConstTile rows() const { return by_key_.tile(); }
  /// out(r, n) = entry r of the row of keys[n]. It may be quicker without the first row.
  void fill(std::span<const std::int32_t> keys, const Tile& out, bool uses_first_row = true) const;

 private:
  Matrix by_key_;
  Matrix by_entry_;  ///< The transpose, if all the keys might fit in two vectors.
  std::int32_t first_key_ = 0;
};

/// The reverse: adds column n of `values` to the row of `sums` for keys[n].
void add_to_rows(std::span<const std::int32_t> keys, std::int32_t first_key, ConstTile values,
                 Tile sums);

}  // namespace baum
