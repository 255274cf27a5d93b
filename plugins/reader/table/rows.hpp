#pragma once

#include <csv.h>

#include <string>
#include <string_view>
#include <vector>

namespace baum::table {

/// Splits lines into rows of cells, with libcsv. A quoted cell may span lines.
class RowSplitter {
 public:
  enum class Result { row, unfinished, bad_quote };

  RowSplitter(char separator, bool has_quotes);
  RowSplitter(const RowSplitter&) = delete;
  RowSplitter& operator=(const RowSplitter&) = delete;
  ~RowSplitter();

  Result feed(std::string_view line);
  bool is_inside_row() const { return !is_complete_; }

  /// The cells of the last row, which may be views of its line. A blank line has none.
  std::size_t size() const { return cells_.size(); }
  /// Without the spaces around it, unless it is nothing but quoted spaces.
  std::string_view operator[](std::size_t cell) const { return cells_[cell]; }
  /// The cells up to the last one that is not empty.
  std::size_t filled() const;

 private:
  bool split_unquoted(std::string_view line);

  char separator_;
  char quote_;
  csv_parser parser_{};
  std::vector<std::string_view> cells_;
  std::string text_;
  std::vector<std::size_t> ends_;
  bool is_complete_ = true;
};

}  // namespace baum::table
