#include "baum/data/text_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "baum/data/byte_file.hpp"

namespace baum {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

std::string not_text(std::string_view encoding, const std::string& block) {
  return cat("this is not ", encoding,
             " text; save it as UTF-8, or for data name its encoding, as in ", block,
             ".encoding=windows-1252 or ", block, ".encoding=utf-16");
}

}  // namespace

/// A file's bytes, converted to UTF-8.
class TextFile::Bytes {
 public:
  Bytes(const std::filesystem::path& file, std::string encoding, std::string block)
      : file_(file), encoding_(std::move(encoding)), block_(std::move(block)) {
    if (fold_case(encoding_) == "utf-8") return;
    iconv_t converter = iconv_open("UTF-8", encoding_.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      throw InputError(cat("unknown encoding ", quote(encoding_), "; `iconv --list` names them"));
    }
    converter_.reset(converter);
  }

  /// Appends some more to `text`. False at the end of the file.
  bool read(std::string& text) {
    if (!converter_) return file_.read(text);
    if (is_invalid_ || !file_.read(raw_)) {
      if (!raw_.empty()) throw InputError(not_text(encoding_, block_));
      // Some encodings hold a letter back, in case an accent follows.
      std::array<char, 16> held{};
      char* to = held.data();
      std::size_t room = held.size();
      iconv(converter_.get(), nullptr, nullptr, &to, &room);
      text.append(held.data(), to);
      return to != held.data();
    }
    const std::size_t before = text.size();
    std::size_t raw_left = raw_.size();
    std::size_t room = 4 * raw_left;
    text.resize(before + room);
    char* from = raw_.data();
    char* to = text.data() + before;
    // What precedes a bad byte is still delivered, so that the error falls on its line.
    is_invalid_ =
        iconv(converter_.get(), &from, &raw_left, &to, &room) == std::size_t(-1) && errno == EILSEQ;
    text.resize(text.size() - room);
    raw_.erase(0, raw_.size() - raw_left);
    return true;
  }

 private:
  ByteFile file_;
  std::unique_ptr<void, decltype(&iconv_close)> converter_{nullptr, &iconv_close};
  std::string encoding_;
  std::string block_;
  std::string raw_;
  bool is_invalid_ = false;
};

Option TextFile::encoding_option() {
  return {"encoding", Type::text, "The file's character encoding, by any name that iconv knows.",
          Setting::text("utf-8")};
}

TextFile::TextFile(const std::filesystem::path& file, const std::string& encoding, Accents accents,
                   const std::string& block)
    : position_(Position::in_file(file == "-" ? "standard input" : file)),
      accents_(accents),
      block_(block),
      bytes_(blaming(position_, [&] { return std::make_unique<Bytes>(file, encoding, block); })) {}

TextFile::~TextFile() = default;

bool TextFile::fill() {
  buffer_.erase(0, start_);
  start_ = 0;
  const std::size_t before = buffer_.size();
  const Position next_line = position_.at(position_.line + (is_at_line_end_ ? 1 : 0));
  if (before > longest_line)
    throw InputError(next_line, "the line is longer than the limit, 1 GiB");
  const auto read = [&] {
    require_memory(4 * static_cast<double>(before), "a line of this length");
    return bytes_->read(buffer_);
  };
  if (!blaming(next_line, read)) return false;

  if (after_return_ || buffer_.find('\r', before) != std::string::npos) {
    std::size_t kept = before;
    for (std::size_t at = before; at < buffer_.size(); ++at) {
      const char letter = buffer_[at];
      if (letter != '\n' || !after_return_) buffer_[kept++] = letter == '\r' ? '\n' : letter;
      after_return_ = letter == '\r';
    }
    buffer_.resize(kept);
  }
  if (const std::size_t zero = buffer_.find('\0', before); zero != std::string::npos) {
    const auto lines = std::ranges::count(std::string_view(buffer_).substr(0, zero), '\n');
    throw InputError(position_.at(next_line.line + lines), not_text("UTF-8", block_));
  }
  return true;
}

// A piece ends after a space between words, or else before an ASCII character that is no space:
// any other might yet be joined by an accent, or be trimmed off the end of its line.
std::size_t TextFile::end_of_piece(Pieces pieces, std::size_t from) const {
  for (std::size_t at = buffer_.size(); pieces != Pieces::lines && at-- > from;) {
    const bool is_space = buffer_[at] == ' ' || buffer_[at] == '\t';
    if (pieces == Pieces::words && is_space) return at + 1;
    if (pieces == Pieces::characters && !is_space && (buffer_[at] & 0x80) == 0 && at > start_)
      return at;
  }
  return std::string::npos;
}

bool TextFile::next(std::string_view& line, Pieces pieces) {
  std::size_t end = buffer_.find('\n', start_);
  bool ends_line = true;
  for (std::size_t searched = start_; end == std::string::npos;) {
    if (end = end_of_piece(pieces, searched); end != std::string::npos) {
      ends_line = false;
      break;
    }
    searched = buffer_.size() - start_;
    if (!fill()) {
      if (buffer_.empty()) return false;
      buffer_ += '\n';
    }
    end = buffer_.find('\n', searched);
  }
  line = std::string_view(buffer_).substr(start_, end - start_);
  start_ = end + (ends_line ? 1 : 0);
  const bool starts_line = std::exchange(is_at_line_end_, ends_line);
  if (starts_line) ++position_.line;
  if (is_ascii(line)) return true;

  // Files that were joined have a mark at the start of each part.
  if (starts_line && line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  std::optional<std::string> composed = compose(line);
  if (!composed) throw InputError(position_, not_text("UTF-8", block_));
  if (accents_ == Accents::composed) line = composed_ = std::move(*composed);
  return true;
}

}  // namespace baum
