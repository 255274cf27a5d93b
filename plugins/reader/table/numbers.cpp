#include "numbers.hpp"

#include <algorithm>

#include "baum/base/text.hpp"

namespace baum::table {
namespace {

/// Whether the mark at `at` stands where a thousands separator would, as in 12,345.
bool could_group_thousands(std::string_view cell, std::size_t at) {
  const std::size_t first = cell.find_first_not_of("+-");
  return at > first && at - first <= 3 && cell[first] != '0' && cell.size() - at == 4 &&
         cell.find_first_not_of("0123456789", at + 1) == std::string_view::npos;
}

}  // namespace

NumberReader::NumberReader(char mark, char separator, Position file)
    : mark_(mark), is_given_(mark != 0), expects_comma_(separator == ';'), file_(std::move(file)) {}

std::optional<double> NumberReader::read(std::string_view cell, std::size_t line) {
  std::optional<double> value = parse_number(cell);
  if (value && mark_ == '.') return value;
  if (!value) {
    constexpr std::string_view minus = "\u2212";
    copy_ = cell.starts_with(minus) ? cat('-', cell.substr(minus.size())) : std::string(cell);
    std::ranges::replace(copy_, ',', '.');
    value = parse_number(copy_);
  }
  const std::size_t at = cell.find_first_of(".,");
  if (!value || at == std::string_view::npos) return value;

  const char mark = cell[at];
  const bool is_expected = (mark == ',') == expects_comma_;
  const bool is_doubtful = mark_ == 0 && !is_expected && could_group_thousands(cell, at);
  if (!doubtful_.empty() && mark_ == 0 && !doubtful_.contains(mark)) {
    mark_ = mark == '.' ? ',' : '.';  // so that the clash is reported
  }
  if (!is_doubtful || mark_ != 0) {
    settle(mark, cell, line);
  } else if (doubtful_.empty()) {
    doubtful_ = cell;
    doubtful_line_ = line;
  }
  return value;
}

void NumberReader::settle(char mark, std::string_view cell, std::size_t line) {
  if (mark_ == 0) mark_ = mark;
  if (mark_ == mark) return;
  throw InputError(
      file_.at(line),
      cat(quote(cell), " has a ", mark == '.' ? "point" : "comma", ", and ",
          is_given_ ? "data.decimal says that decimals take a " : "earlier numbers have a ",
          mark == '.' ? "comma" : "point", "; save the table without thousands separators"));
}

void NumberReader::finish() const {
  if (mark_ != 0 || doubtful_.empty()) return;
  throw InputError(file_.at(doubtful_line_),
                   cat(quote(doubtful_),
                       " could have a decimal mark or a thousands separator; set data.decimal=",
                       expects_comma_ ? "point" : "comma",
                       " for the first, or save the table without thousands separators"));
}

}  // namespace baum::table
