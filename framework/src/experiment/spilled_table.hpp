#pragma once

#include <atomic>

#include "baum/base/matrix.hpp"

namespace baum {

/// A table that, if it is large, lies in a nameless temporary file and takes little memory.
class SpilledTable {
 public:
  SpilledTable(std::size_t rows, std::size_t columns);
  SpilledTable(const SpilledTable&) = delete;
  SpilledTable& operator=(const SpilledTable&) = delete;
  ~SpilledTable();

  Tile tile() const { return tile_; }
  /// Says that so many rows were read or written, so that their memory is given back in time.
  void touched(std::size_t rows) {
    if (mapped_bytes_ > 0) count_touches(rows);
  }

 private:
  void count_touches(std::size_t rows);

  Scratch<double> memory_;
  Tile tile_;
  std::size_t mapped_bytes_ = 0;
  std::atomic<std::size_t> touched_bytes_ = 0;
};

}  // namespace baum
