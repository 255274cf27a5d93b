#include "baum/base/setting.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <unordered_set>
#include <utility>

namespace baum {

Setting Setting::text(std::string value) { return Setting(Kind::text, std::move(value)); }

Setting Setting::plain(std::string typed) { return Setting(Kind::plain, std::move(typed)); }

Setting Setting::number(double value) {
  // YAML 1.1 readers take "1e-05" for text: a float needs its point.
  std::string digits = exact(value);
  if (std::isfinite(value) && !digits.contains('.')) {
    digits.insert(std::min(digits.find('e'), digits.size()), ".0");
  }
  return plain(std::move(digits));
}

Setting Setting::integer(std::int64_t value) { return plain(std::to_string(value)); }

Setting Setting::flag(bool value) { return plain(value ? "true" : "false"); }

Setting Setting::list() { return Setting(Kind::list); }

Setting Setting::list(const Names& names) {
  Setting result = list();
  for (const std::string& name : names) result.push_back(text(name));
  return result;
}

Setting Setting::list(std::span<const double> numbers) {
  Setting result = list();
  for (const double value : numbers) result.push_back(number(value));
  return result;
}

Setting Setting::map() { return Setting(Kind::map); }

Setting Setting::table(Matrix rows) {
  constexpr std::size_t most_listed = 10'000;
  if (rows.flat().size() > most_listed) {
    Setting whole(Kind::table);
    whole.table_ = std::make_shared<const Matrix>(std::move(rows));
    return whole;
  }
  Setting result = list();
  for (std::size_t row = 0; row < rows.rows(); ++row) result.push_back(list(rows.row(row)));
  return result;
}

const std::string& Setting::as_text() const {
  if (!is_scalar()) expected("a name or other text");
  return text_;
}

double Setting::as_number() const {
  const std::optional<double> value = is_scalar() ? parse_number(text_) : std::nullopt;
  if (!value) expected("a finite number");
  return *value;
}

std::int64_t Setting::as_integer() const {
  std::int64_t value = 0;
  const char* const end = text_.data() + text_.size();
  const std::from_chars_result result = std::from_chars(text_.data(), end, value);
  if (result.ec == std::errc() && result.ptr == end) return value;

  const std::optional<double> real = parse_number(text_);  // such as 1e6
  if (!real || *real != std::floor(*real)) expected("a whole number");
  if (std::abs(*real) >= 0x1p63) refuse(cat(quote(text_), " is too large"));
  return static_cast<std::int64_t>(*real);
}

bool Setting::as_flag() const {
  const std::string word = fold_case(text_);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  expected("true or false");
}

Names Setting::as_names() const {
  Names names;
  std::unordered_set<std::string> seen;
  for (const Setting& item : as_items()) {
    if (item.is_null()) item.refuse("a name that YAML reads as null needs quotes around it");
    names.push_back(compose(item.as_text()).value_or(item.text_));
    if (!seen.insert(names.back()).second) item.refuse(cat(quote(item.text_), " is repeated"));
  }
  return names;
}

Setting Setting::lines(const Names& names) {
  std::string all;
  for (const std::string& name : names) {
    for (const char letter : name) {
      if (letter == '\n' || letter == '\r' || letter == '\\') all += '\\';
      all += letter == '\n' ? 'n' : letter == '\r' ? 'r' : letter;
    }
    all += '\n';
  }
  return text(std::move(all));
}

Names Setting::as_lines() const {
  if (!is_scalar()) return as_names();
  Names names(1);
  names.reserve(std::ranges::count(text_, '\n') + 1);
  for (bool is_escaped = false; const char letter : text_) {
    if (std::exchange(is_escaped, !is_escaped && letter == '\\')) {
      names.back() += letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter;
    } else if (letter == '\n') {
      names.emplace_back();
    } else if (!is_escaped && letter != '\r') {
      names.back() += letter;
    }
  }
  if (names.back().empty()) names.pop_back();
  return names;
}

std::filesystem::path Setting::as_path() const {
  namespace fs = std::filesystem;
  if (as_text().empty()) expected("a path");
  if (!position_.origin) return text_;
  fs::path path = position_.origin->folder / text_;
  if (!position_.origin->is_model) return path;
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (text_.contains('/') || (fs::exists(status) && !fs::is_regular_file(status)))
    refuse(cat(quote(text_), " must lie beside this file, and be neither a link nor a folder"));
  return path;
}

std::filesystem::path Setting::as_path_beside() const {
  return Setting(*this).confined().as_path();
}

Setting Setting::confined() && {
  std::shared_ptr<const Origin> last;
  std::shared_ptr<Origin> replacement;
  const auto confine = [&](this const auto& self, Setting& setting) -> void {
    for (Setting& item : setting.items_) self(item);
    std::shared_ptr<const Origin>& origin = setting.position_.origin;
    if (!origin || !origin->is_file) return;
    if (origin != last) {
      last = origin;
      replacement = std::make_shared<Origin>(*origin);
      replacement->is_model = true;
    }
    origin = replacement;
  };
  confine(*this);
  return std::move(*this);
}

std::span<const Setting> Setting::as_items() const {
  if (is_list() || is_null()) return items_;
  return {this, 1};
}

bool Setting::contains(std::string_view key) const { return std::ranges::contains(keys_, key); }

const Setting& Setting::operator[](std::string_view key) const {
  static const Setting absent;
  const auto found = std::ranges::find(keys_, key);
  return found == keys_.end() ? absent : items_[static_cast<std::size_t>(found - keys_.begin())];
}

void Setting::push_back(Setting item) { items_.push_back(std::move(item)); }

void Setting::append(std::string key, Setting value) {
  keys_.push_back(std::move(key));
  items_.push_back(std::move(value));
}

Setting& Setting::set(const std::string& key, Setting value) {
  const auto index = static_cast<std::size_t>(std::ranges::find(keys_, key) - keys_.begin());
  if (index == keys_.size()) append(key, {});
  return items_[index] = std::move(value);
}

void Setting::erase(std::string_view key) {
  const auto found = std::ranges::find(keys_, key);
  if (found == keys_.end()) return;
  items_.erase(items_.begin() + (found - keys_.begin()));
  keys_.erase(found);
}

bool Setting::operator==(const Setting& other) const {
  return kind_ == other.kind_ && text_ == other.text_ && keys_ == other.keys_ &&
         items_ == other.items_ && (!table_ || *table_ == *other.table_);
}

Setting Setting::placed(Position position) && {
  for (Setting& item : items_) {
    if (!item.position_.origin) item = std::move(item).placed(position);
  }
  position_ = std::move(position);
  return std::move(*this);
}

void Setting::refuse(const std::string& cause) const { throw InputError(position_, cause); }

void Setting::expected(std::string_view what) const {
  std::string found = "nothing";
  if (is_scalar()) found = quote(text_);
  if (is_list() || table_) found = "a list";
  if (is_map()) found = "a map";
  refuse(cat("expected ", what, ", found ", found));
}

}  // namespace baum
