#pragma once

#include <optional>

#include "baum/base/error.hpp"

namespace baum::table {

/// Reads one file's numbers, with a decimal point or a decimal comma but never both: beside a
/// decimal comma, 1.234 may well be a thousand times more.
class NumberReader {
 public:
  /// `mark` is '.', ',' or 0 if the file is to show which.
  NumberReader(char mark, char separator, Position file);

  /// Nothing if the cell is not a number.
  std::optional<double> read(std::string_view cell, std::size_t line);
  /// Throws if the file never showed whether its commas mark decimals or thousands.
  void finish() const;

 private:
  void settle(char mark, std::string_view cell, std::size_t line);

  char mark_;
  bool is_given_;
  bool expects_comma_;
  Position file_;
  std::string doubtful_;
  std::size_t doubtful_line_ = 0;
  std::string copy_;
};

}  // namespace baum::table
