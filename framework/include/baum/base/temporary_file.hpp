#pragma once

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <memory>

#include "baum/base/matrix.hpp"

namespace baum {

/// Part of a temporary file, seen as memory. It may outlive the file.
class Mapping {
 public:
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  template <typename Value>
  std::span<Value> as() const {
    return {reinterpret_cast<Value*>(start_ + skipped_), (bytes_ - skipped_) / sizeof(Value)};
  }
  /// Says that so many bytes were read or written, so that their memory is given back in time.
  void touched(std::size_t bytes) const;

 private:
  friend class TemporaryFile;
  Mapping(std::byte* start, std::size_t skipped, std::size_t bytes)
      : start_(start), skipped_(skipped), bytes_(bytes) {}

  std::byte* start_;
  std::size_t skipped_;  ///< From the page's start.
  std::size_t bytes_;
  mutable std::atomic<std::size_t> touched_bytes_ = 0;
};

/// A nameless file in TMPDIR, or else in /var/tmp, which goes when it is closed.
class TemporaryFile {
 public:
  TemporaryFile();
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  std::size_t size() const { return size_; }
  void append(std::span<const std::byte> bytes);
  void append_zeros(std::size_t bytes);
  std::shared_ptr<const Mapping> map(std::size_t offset, std::size_t bytes) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::filesystem::path folder_;
  int descriptor_;
  std::size_t size_ = 0;
};

/// A table that, if it is large, lies in a temporary file and takes little memory.
class SpilledTable {
 public:
  SpilledTable(std::size_t rows, std::size_t columns);

  Tile tile() const { return tile_; }
  /// As `Mapping::touched`, in rows.
  void touched(std::size_t rows) const {
    if (mapping_) mapping_->touched(rows * tile_.columns * sizeof(double));
  }

 private:
  Scratch<double> memory_;
  std::shared_ptr<const Mapping> mapping_;
  Tile tile_;
};

}  // namespace baum
