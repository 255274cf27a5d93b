#pragma once

#include <sndfile.h>

#include <memory>
#include <span>
#include <vector>

#include "container.hpp"

namespace baum::wav {

inline constexpr int highest_rate = 1'000'000;

/// A file's samples, a block at a time, with its channels averaged. Its errors carry no position.
class Recording {
 public:
  explicit Recording(const std::filesystem::path& file);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  int rate() const { return format_.samplerate; }
  /// Valid until the next call; empty at the end. Full scale is 1.
  std::span<const double> next_block();
  /// How many samples those so far would be at another rate, rounded up.
  std::size_t length_at(int other_rate) const {
    return (length_ * other_rate + rate() - 1) / rate();
  }

 private:
  static SF_VIRTUAL_IO memory_access();
  void check_length() const;

  Container container_;
  sf_count_t offset_ = 0;
  SF_INFO format_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> decoder_{nullptr, sf_close};
  std::vector<double> block_;
  std::size_t length_ = 0;
};

}  // namespace baum::wav
