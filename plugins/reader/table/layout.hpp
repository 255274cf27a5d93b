#pragma once

#include <optional>

#include "baum/data/collector.hpp"
#include "opening.hpp"

namespace baum::table {

/// The reader's keys that say where things are.
struct Wanted {
  Names columns;
  std::optional<std::string> sequence;
  std::optional<std::string> labels;
};

/// Where things are in one file.
struct Layout {
  char separator = '\t';
  std::size_t header_lines = 0;  ///< Lines before the data, any title included.
  std::size_t width = 0;         ///< Cells in the header, or else in the first row.
  std::vector<ColumnSpec> specs;
  std::vector<std::size_t> cells;  ///< The place in a row of each of `specs`.
  std::optional<std::size_t> sequence;
  std::optional<std::size_t> labels;
  bool has_one_column = false;     ///< So that an empty cell leaves an empty line.
  bool has_other_columns = false;  ///< Any that may be expected to be filled at a missing step.
};

/// Finds the header among a file's `opening` lines, and declares its columns to the collector.
Layout find_layout(const Names& opening, const Dialect& dialect, const Wanted& wanted,
                   const Position& file, Collector& collector);

}  // namespace baum::table
