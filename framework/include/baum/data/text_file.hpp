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
  enum class Pieces { lines, words, characters };

  /// The `encoding` key that every reader of text declares.
  static Option encoding_option();

  /// `file` is "-" for standard input. Messages say that `block` has the key for the encoding.
  explicit TextFile(const std::filesystem::path& file, const std::string& encoding = "utf-8",
                    Accents accents = Accents::composed, const std::string& block = "data");
  ~TextFile();

  /// The next line without its end, valid until the following call. False after the last.
  bool next(std::string_view& line) { return next(line, Pieces::lines); }
  /// The same, but a line that has not all come yet is given in pieces that end where `pieces`
  /// says.
  bool next(std::string_view& line, Pieces pieces);
  /// Whether the last piece ended its line.
  bool is_at_line_end() const { return is_at_line_end_; }
  /// Whether `next` would give a line without reading any more.
  bool has_line_ready() const { return buffer_.find('\n', start_) != std::string::npos; }
  std::size_t line_number() const { return position_.line; }
  const Position& position() const { return position_; }

 private:
  class Bytes;
  bool fill();
  std::size_t end_of_piece(Pieces pieces, std::size_t from) const;

  Position position_;
  Accents accents_;
  std::string block_;
  std::unique_ptr<Bytes> bytes_;
  std::string buffer_;
  std::size_t start_ = 0;  ///< Of the next line in `buffer_`.
  bool after_return_ = false;
  bool is_at_line_end_ = true;
  std::string composed_;
};

}  // namespace baum
