#include "rows.hpp"

#include "baum/base/text.hpp"

namespace baum::table {

RowSplitter::RowSplitter(char separator, bool has_quotes) {
  csv_init(&parser_, CSV_STRICT | CSV_REPALL_NL);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  csv_set_quote(&parser_, has_quotes ? '"' : '\0');  // text never holds a zero byte
  csv_set_blk_size(&parser_, 1 << 16);
}

RowSplitter::~RowSplitter() { csv_free(&parser_); }

RowSplitter::Result RowSplitter::feed(std::string_view line) {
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
  return is_complete_ ? Result::row : Result::unfinished;
}

std::string_view RowSplitter::operator[](std::size_t cell) const {
  const std::size_t first = cell == 0 ? 0 : ends_[cell - 1];
  const std::string_view whole(text_.data() + first, ends_[cell] - first);
  const std::string_view trimmed = trim(whole);
  return trimmed.empty() ? whole : trimmed;
}

std::size_t RowSplitter::filled() const {
  std::size_t count = size();
  while (count > 0 && (*this)[count - 1].empty()) --count;
  return count;
}

}  // namespace baum::table
