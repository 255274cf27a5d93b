#include "opening.hpp"

#include <algorithm>

#include "baum/data/collector.hpp"
#include "rows.hpp"

namespace baum::table {
namespace {

bool is_blank(const std::string& line) { return line.find_first_not_of(" \t;,\"") == line.npos; }

/// A title fills its first cell alone, and the names below it reach further.
bool is_title(const Row& row, const Row& next) {
  const auto fills_later_cells = [](const Row& any) {
    return !std::all_of(any.cells.begin() + 1, any.cells.end(), std::mem_fn(&std::string::empty));
  };
  return !fills_later_cells(row) && fills_later_cells(next) &&
         std::ranges::none_of(next.cells, is_number);
}

}  // namespace

bool is_number(std::string cell) {
  std::ranges::replace(cell, ',', '.');
  return parse_number(cell).has_value();
}

bool is_index(const std::string& name) { return name.empty() || name.starts_with("Unnamed: "); }

bool is_sample(std::string_view first_line) {
  return first_line.starts_with("sequence\tstep\tstate\t");
}

Row Opening::split(std::size_t line, char separator) const {
  Row row{line, separator};
  RowSplitter splitter(separator, dialect_.has_quotes);
  if (splitter.feed(lines_[line]) != RowSplitter::Result::row) return row;
  for (std::size_t cell = 0; cell < splitter.size(); ++cell) row.cells.emplace_back(splitter[cell]);
  return row;
}

std::optional<Row> Opening::next_row(std::size_t line) const {
  while (line < lines_.size() && is_blank(lines_[line])) ++line;
  if (line == lines_.size()) return std::nullopt;
  if (dialect_.decimal_mark != ',' || !is_number(lines_[line])) {
    for (const char separator : separators) {
      if (Row row = split(line, separator); row.cells.size() > 1) return row;
    }
  }
  const Row whole = split(line, separators[0]);
  return whole.cells.empty() ? Row{line, separators[0], {lines_[line]}} : whole;
}

std::optional<Row> Opening::first_row() const {
  std::optional<Row> row = next_row(0);
  while (row && dialect_.has_header != false) {
    const std::optional<Row> next = next_row(row->line + 1);
    if (!next || !is_title(*row, *next)) break;
    row = next;
  }
  return row;
}

std::vector<Row> Opening::rows_below(const Row& header) const {
  std::vector<Row> rows;
  for (std::size_t line = header.line + 1; line < lines_.size(); ++line) {
    if (!is_blank(lines_[line])) rows.push_back(split(line, header.separator));
  }
  return rows;
}

bool Opening::is_numeric(const Row& row) const {
  // pandas heads an unnamed series ",0".
  if (row.cells.empty() || row.cells[0].empty()) return false;
  return std::ranges::all_of(row.cells, [this](const std::string& cell) {
    return is_number(cell) || spells_missing(cell) || dialect_.missing.find(cell) != missing_symbol;
  });
}

}  // namespace baum::table
