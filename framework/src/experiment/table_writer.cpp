#include <charconv>
#include <utility>

#include "baum/experiment/tables.hpp"

namespace baum {

std::string TableWriter::escape(std::string_view text) {
  if (text.find_first_of("\t\n\r\"") == std::string_view::npos && trim(text) == text) {
    return std::string(text);
  }
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

Names TableWriter::escape(const Names& texts) {
  Names escaped;
  for (const std::string& text : texts) escaped.push_back(escape(text));
  return escaped;
}

void TableWriter::header(const Names& names) {
  for (const std::string& name : names) cell(escape(name));
  end_row();
}

template <typename Number>
TableWriter& TableWriter::number_cell(Number value) {
  constexpr std::size_t longest = 32;
  char* const to = room_for(longest);
  return end_cell(std::to_chars(to, to + longest, value).ptr);
}

TableWriter& TableWriter::cell(std::size_t value) { return number_cell(value); }

TableWriter& TableWriter::cell(double value) { return number_cell(value); }

TableWriter& TableWriter::cells(std::span<const double> values) {
  for (const double value : values) cell(value);
  return *this;
}

void TableWriter::end_row() {
  constexpr std::size_t full = 1 << 16;
  buffer_[used_ - 1] = '\n';
  if (used_ >= full) flush();
}

void TableWriter::verbatim(std::string_view lines) {
  if (lines.empty()) return;
  cell(lines.substr(0, lines.size() - 1)).end_row();
}

void write_rows(const Table& table, TableWriter& out) {
  for (const Names& row : table) out.header(row);
}

void TableWriter::flush() { sink_({buffer_.data(), std::exchange(used_, 0)}); }

}  // namespace baum
