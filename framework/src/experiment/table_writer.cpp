#include <array>
#include <charconv>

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

TableWriter& TableWriter::cell(std::string_view escaped) {
  buffer_.append(escaped) += '\t';
  return *this;
}

TableWriter& TableWriter::cell(std::size_t value) {
  std::array<char, 24> digits{};
  return cell({digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr});
}

TableWriter& TableWriter::cell(double value) {
  append_exact(buffer_, value);
  buffer_ += '\t';
  return *this;
}

TableWriter& TableWriter::cells(std::span<const double> values) {
  for (const double value : values) cell(value);
  return *this;
}

void TableWriter::end_row() {
  constexpr std::size_t full = 1 << 16;
  buffer_.back() = '\n';
  if (buffer_.size() >= full) flush();
}

void TableWriter::flush() {
  sink_(buffer_);
  buffer_.clear();
}

}  // namespace baum
