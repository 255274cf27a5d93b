#include "recording.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "baum/base/error.hpp"
#include "baum/base/text.hpp"

namespace baum::wav {
namespace {

constexpr std::size_t block_size = 4096;
/// Above any integer scale that a float file may be in, and far from overflow in the resampler.
constexpr double largest_sample = 1e12;

}  // namespace

SF_VIRTUAL_IO Recording::memory_access() {
  static constexpr auto self = [](void* own) -> Recording& {
    return *static_cast<Recording*>(own);
  };
  static constexpr auto size = [](void* own) -> sf_count_t {
    return std::ssize(self(own).container_.bytes);
  };
  const auto seek = [](sf_count_t offset, int whence, void* own) {
    const sf_count_t origin = whence == SEEK_SET   ? 0
                              : whence == SEEK_CUR ? self(own).offset_
                                                   : size(own);
    return self(own).offset_ = origin + std::clamp(offset, -origin, size(own) - origin);
  };
  const auto read = [](void* into, sf_count_t count, void* own) {
    const auto copied = static_cast<sf_count_t>(
        self(own).container_.bytes.copy(static_cast<char*>(into), count, self(own).offset_));
    self(own).offset_ += copied;
    return copied;
  };
  return {size, seek, read, nullptr, [](void* own) { return self(own).offset_; }};
}

Recording::Recording(const std::filesystem::path& file) : container_(file) {
  static std::mutex opening;  // libsndfile keeps the reason for a failure in a global
  const std::scoped_lock lock(opening);
  SF_VIRTUAL_IO access = memory_access();
  decoder_.reset(sf_open_virtual(&access, SFM_READ, &format_, this));
  if (!decoder_) throw InputError(cat("cannot decode the audio: ", sf_strerror(nullptr)));
  if (rate() > highest_rate) {
    throw InputError(cat("the header gives ", rate(), " Hz, and the limit is ", highest_rate));
  }
  block_.resize(block_size);
}

std::span<const double> Recording::next_block() {
  const auto channels = static_cast<std::size_t>(format_.channels);
  const auto count = static_cast<std::size_t>(sf_readf_double(
      decoder_.get(), block_.data(), static_cast<sf_count_t>(block_size / channels)));
  if (sf_error(decoder_.get()) != SF_ERR_NO_ERROR) {
    throw InputError(cat("the audio is cut short or damaged: ", sf_strerror(decoder_.get())));
  }
  if (count == 0) check_length();

  const std::span<double> samples = std::span(block_).first(count);
  for (std::size_t index = 0; channels > 1 && index < count; ++index) {
    const double* const first = &block_[index * channels];
    samples[index] = std::accumulate(first, first + channels, 0.0) / static_cast<double>(channels);
  }
  const auto wild = std::ranges::find_if_not(
      samples, [](double sample) { return std::abs(sample) <= largest_sample; });
  if (wild != samples.end()) {
    const double seconds = static_cast<double>(length_ + (wild - samples.begin())) / rate();
    throw InputError(cat("the sample at ", seconds, " s is ",
                         std::isnan(*wild) ? "NaN" : cat(*wild), ", which is no level of sound"));
  }
  length_ += count;
  return samples;
}

void Recording::check_length() const {
  if (container_.stated_length && *container_.stated_length != length_) {
    throw InputError(cat("the header gives ", count_of(*container_.stated_length, "sample"),
                         ", and ", length_, " follow: the file is cut short or damaged"));
  }
  if (length_ == 0) throw InputError("the recording has no samples");
}

}  // namespace baum::wav
