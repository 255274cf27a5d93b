#pragma once

#include <optional>

#include "baum/data/vocabulary.hpp"

namespace baum::table {

/// The reader's keys that say how a file is written.
struct Dialect {
  Vocabulary missing;
  std::optional<bool> has_header;
  char decimal_mark = 0;  ///< 0 if the file is to show it.
  bool has_quotes = true;
  std::string empty_rows;
};

struct Row {
  std::size_t line = 0;  ///< From 0.
  char separator = '\t';
  Names cells;
};

/// A file's first lines, and what can be told from them alone.
class Opening {
 public:
  /// Tab first: a line with no separator is one cell, and must stay so if data has decimal commas.
  static constexpr std::string_view separators = "\t;,";

  Opening(const Names& lines, const Dialect& dialect) : lines_(lines), dialect_(dialect) {}

  const Names& lines() const { return lines_; }
  /// No cells if the line's quotes are unbalanced.
  Row split(std::size_t line, char separator) const;
  /// The first row from `line` on that holds anything, by the first separator that divides it.
  std::optional<Row> next_row(std::size_t line) const;
  /// The same from the top, but past any title.
  std::optional<Row> first_row() const;
  /// The rows that hold anything below `header`, split as it is.
  std::vector<Row> rows_below(const Row& header) const;

  /// Whether every cell is a number or a missing value.
  bool is_numeric(const Row& row) const;

 private:
  const Names& lines_;
  const Dialect& dialect_;
};

bool is_number(std::string cell);
/// Whether this header cell is that of R's or pandas' row numbers.
bool is_index(const std::string& name);
/// Whether `baum sample` wrote the file that starts with this line.
bool is_sample(std::string_view first_line);

}  // namespace baum::table
