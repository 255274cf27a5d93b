#include "resampling.hpp"

#include <soxr.h>

#include <mutex>

#include "baum/base/error.hpp"
#include "baum/base/text.hpp"

namespace baum::wav {
namespace {

using Resampler = std::unique_ptr<soxr, void (*)(soxr_t)>;

void check(soxr_error_t error) {
  if (error != nullptr) throw std::runtime_error(cat("cannot resample: ", error));
}

Resampler make_resampler(int from, int to) {
  static std::mutex designing;  // soxr sets up shared tables on first use
  const std::scoped_lock lock(designing);
  const soxr_io_spec_t types = soxr_io_spec(SOXR_FLOAT64_I, SOXR_FLOAT64_I);
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
  soxr_error_t error = nullptr;
  Resampler made(soxr_create(from, to, 1, &error, &types, &quality, nullptr), soxr_delete);
  check(error);
  return made;
}

void grow(std::vector<double>& samples, std::size_t size) {
  // Growing takes room for the old samples and twice as many new ones.
  require_memory(3 * static_cast<double>(size * sizeof(double)), "the recording");
  samples.resize(size);
}

std::vector<double> as_recorded(Recording& recording) {
  std::vector<double> samples;
  for (std::span<const double> block; !(block = recording.next_block()).empty();) {
    grow(samples, samples.size() + block.size());
    std::ranges::copy(block, samples.end() - std::ssize(block));
  }
  return samples;
}

}  // namespace

std::vector<double> samples_at(int rate, Recording& recording) {
  if (rate == recording.rate()) return as_recorded(recording);
  const Resampler resampler = make_resampler(recording.rate(), rate);
  std::vector<double> samples;
  std::size_t filled = 0;
  for (bool is_last = false; !is_last;) {
    const std::span<const double> block = recording.next_block();
    is_last = block.empty();
    grow(samples, recording.length_at(rate));
    std::size_t added = 0;
    // With no input, soxr gives up what its filter still holds.
    check(soxr_process(resampler.get(), is_last ? nullptr : block.data(), block.size(), nullptr,
                       samples.data() + filled, samples.size() - filled, &added));
    filled += added;
  }
  return samples;
}

}  // namespace baum::wav
