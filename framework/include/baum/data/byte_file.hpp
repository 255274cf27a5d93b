#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "baum/base/log.hpp"

struct z_stream_s;

namespace baum {

/// A file's bytes, unzipped if need be. Its errors carry no position: the caller knows the line.
class ByteFile {
 public:
  /// `file` is "-" for standard input.
  explicit ByteFile(const std::filesystem::path& file);
  ByteFile(const ByteFile&) = delete;
  ByteFile& operator=(const ByteFile&) = delete;
  ~ByteFile();

  /// Appends some more to `bytes`; from a pipe, whatever has come. False at the end of the file.
  bool read(std::string& bytes);
  /// Appends all that is left, or refuses it as too much for the memory.
  void read_rest(std::string& bytes);
  /// Whether these bytes are those of a regular file, as they lie there. Ask after a `read`.
  bool is_plain_file() const { return size_ > 0 && !unzipper_; }

 private:
  bool read_raw(std::string& bytes);
  bool starts_as_gzip();
  bool unzip(std::string& bytes);

  int descriptor_;
  double size_;  ///< 0 unless it is a regular file.
  Progress progress_;
  std::string raw_;  ///< Read, and not yet handed on.
  bool has_begun_ = false;
  bool is_between_members_ = true;
  std::unique_ptr<z_stream_s> unzipper_;
};

/// While one lives, this thread calls `action` each time before it reads a file, which may wait.
class BeforeReading {
 public:
  explicit BeforeReading(std::function<void()> action);
  BeforeReading(const BeforeReading&) = delete;
  BeforeReading& operator=(const BeforeReading&) = delete;
  ~BeforeReading();

  static bool is_set();
};

}  // namespace baum
