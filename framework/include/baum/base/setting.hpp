#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "baum/base/error.hpp"
#include "baum/base/matrix.hpp"
#include "baum/base/text.hpp"

namespace baum {

/// A tree of settings: what a YAML file holds, with the position of every value.
///
/// A scalar keeps the text that was typed, so `010` and `no` mean what their reader asks for.
/// Each accessor throws an InputError at the value's position if the value is of another kind.
class Setting {
 public:
  Setting() = default;  ///< Null: not given.
  static Setting text(std::string value);
  static Setting number(double value);
  static Setting integer(std::int64_t value);
  static Setting flag(bool value);
  /// An unquoted scalar, which may stand for a number, a flag or text.
  static Setting plain(std::string typed);
  static Setting list();
  static Setting list(const Names& names);
  static Setting list(std::span<const double> numbers);
  /// Many names as one text, a line each, which unlike a list is quick to copy and to store.
  static Setting lines(const Names& names);
  static Setting map();
  /// A list of rows. One of over 10,000 numbers is kept whole and has no items: see `as_table`.
  static Setting table(Matrix rows);

  bool is_null() const { return kind_ == Kind::null; }
  bool is_scalar() const { return kind_ == Kind::plain || kind_ == Kind::text; }
  bool is_text() const { return kind_ == Kind::text; }
  bool is_list() const { return kind_ == Kind::list; }
  bool is_map() const { return kind_ == Kind::map; }

  const std::string& as_text() const;
  double as_number() const;
  std::int64_t as_integer() const;
  bool as_flag() const;
  /// A list of distinct names. One bare name is a list of one.
  Names as_names() const;
  /// What `lines` made, or else a list of names.
  Names as_lines() const;
  /// A path, taken from the folder of the file that it was written in. A model's file, which may be
  /// a stranger's, can name only the files beside it.
  std::filesystem::path as_path() const;
  /// The same, with that limit in any file.
  std::filesystem::path as_path_beside() const;
  /// The numbers of a large table; null for anything else.
  const Matrix* as_table() const { return table_.get(); }
  /// A list's items. A lone value is a list of one, and null a list of none.
  std::span<const Setting> as_items() const;

  /// A list's items, or a map's values in the order of `keys()`.
  const std::vector<Setting>& items() const { return items_; }
  const Names& keys() const { return keys_; }
  bool contains(std::string_view key) const;
  /// The value under `key`, or null.
  const Setting& operator[](std::string_view key) const;

  Setting& item(std::size_t index) { return items_[index]; }
  void push_back(Setting item);
  /// Adds an entry whose key the caller knows to be new.
  void append(std::string key, Setting value);
  Setting& set(const std::string& key, Setting value);
  void erase(std::string_view key);

  /// Positions are not compared.
  bool operator==(const Setting& other) const;

  const Position& position() const { return position_; }
  /// With this position, which items that have none take too.
  Setting placed(Position position) &&;
  /// With all that came from a file marked as a model's; see `as_path`.
  Setting confined() &&;
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  enum class Kind : std::uint8_t { null, plain, text, list, map, table };
  explicit Setting(Kind kind, std::string text = {}) : kind_(kind), text_(std::move(text)) {}
  [[noreturn]] void expected(std::string_view what) const;

  Kind kind_ = Kind::null;
  std::string text_;
  Names keys_;
  std::vector<Setting> items_;
  std::shared_ptr<const Matrix> table_;
  Position position_;
};

}  // namespace baum
