#include "rows.hpp"

#include "baum/base/text.hpp"

namespace baum::table {

RowSplitter::RowSplitter(char separator, bool has_quotes)
    : separator_(separator), quote_(has_quotes ? '"' : '\0') {  // text never holds a zero byte
  csv_init(&parser_, CSV_STRICT | CSV_REPALL_NL);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  csv_set_quote(&parser_, static_cast<unsigned char>(quote_));
  csv_set_blk_size(&parser_, 1 << 16);
}

RowSplitter::~RowSplitter() { csv_free(&parser_); }

// Nearly every line has no quote, and then it needs neither a parser nor a copy.
bool RowSplitter::split_unquoted(std::string_view line) {
  cells_.clear();
  std::size_t first = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == quote_) return false;
    if (line[at] != separator_) continue;
    cells_.push_back(trim({line.data() + first, at - first}));
    first = at + 1;
  }
  const std::string_view last = trim(line.substr(first));
  if (first > 0 || !last.empty()) cells_.push_back(last);
  return true;
}

RowSplitter::Result RowSplitter::feed(std::string_view line) {
  if (is_complete_ && split_unquoted(line)) return Result::row;
  if (is_complete_) {
    text_.clear();
    ends_.clear();
  }
  is_complete_ = false;
  const auto on_cell = [](void* cell, std::size_t size, void* self) {
    auto& splitter = *static_cast<RowSplitter*>(self);
    splitter.text_.append(static_cast<const char*>(cell), size);
    splitter.ends_.push_back(splitter.text_.size());
  };
  const auto on_row = [](int /*end*/, void* self) {
    static_cast<RowSplitter*>(self)->is_complete_ = true;
  };
  for (const std::string_view part : {line, std::string_view("\n")}) {
    if (csv_parse(&parser_, part.data(), part.size(), on_cell, on_row, this) != part.size()) {
      return Result::bad_quote;
    }
  }
  if (!is_complete_) return Result::unfinished;
  cells_.clear();
  for (std::size_t first = 0; const std::size_t end : ends_) {
    const std::string_view whole(text_.data() + first, end - first);
    cells_.push_back(trim(whole).empty() ? whole : trim(whole));
    first = end;
  }
  return Result::row;
}

std::size_t RowSplitter::filled() const {
  std::size_t count = size();
  while (count > 0 && (*this)[count - 1].empty()) --count;
  return count;
}

}  // namespace baum::table
