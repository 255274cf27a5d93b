#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "baum/base/log.hpp"

struct gzFile_s;

namespace baum {

/// A file's bytes, unzipped if need be. Its errors carry no position: the caller knows the line.
class ByteFile {
 public:
  /// `file` is "-" for standard input.
  explicit ByteFile(const std::filesystem::path& file);

  /// Appends some more to `bytes`. False at the end of the file.
  bool read(std::string& bytes);
  /// Whether these bytes are those of a regular file, as they lie there.
  bool is_plain_file() const;

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  double size_;  ///< 0 unless it is a regular file.
  Progress progress_;
};

}  // namespace baum
