#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "baum/base/options.hpp"

namespace baum {

/// The lines of a text file as UTF-8, whatever its line ends, gzipped or not.
class TextFile {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 30;
  enum class Accents { composed, as_written };

  /// The `encoding` key that every reader of text declares.
  static Option encoding_option();

  /// `file` is "-" for standard input.
  explicit TextFile(const std::filesystem::path& file, const std::string& encoding = "utf-8",
                    Accents accents = Accents::composed);
  ~TextFile();

  /// The next line without its end, valid until the following call. False after the last.
  bool next(std::string_view& line);
  std::size_t line_number() const { return position_.line; }
  const Position& position() const { return position_; }

 private:
  class Bytes;
  bool fill();

  Position position_;
  Accents accents_;
  std::unique_ptr<Bytes> bytes_;
  std::string buffer_;
  std::size_t start_ = 0;  ///< Of the next line in `buffer_`.
  bool after_return_ = false;
  std::string composed_;
};

}  // namespace baum
