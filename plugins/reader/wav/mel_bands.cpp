#include "mel_bands.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace baum::wav {
namespace {

// The scale is linear up to its knee, and logarithmic above it.
constexpr double knee_hertz = 1000;
constexpr double knee_mels = 15;
const double log_ratio_per_mel = std::log(6.4) / 27;

double to_mels(double hertz) {
  return hertz < knee_hertz ? hertz / knee_hertz * knee_mels
                            : knee_mels + std::log(hertz / knee_hertz) / log_ratio_per_mel;
}

double to_hertz(double mels) {
  return mels < knee_mels ? mels / knee_mels * knee_hertz
                          : knee_hertz * std::exp((mels - knee_mels) * log_ratio_per_mel);
}

}  // namespace

double Band::power_in(std::span<const double> spectrum) const {
  return std::inner_product(weights.begin(), weights.end(), &spectrum[first_bin], 0.0);
}

std::vector<Band> mel_bands(std::size_t count, int rate, std::size_t transform_size) {
  const double mels_apart = to_mels(rate / 2.0) / static_cast<double>(count + 1);
  const double bin_hertz = rate / static_cast<double>(transform_size);
  const auto corner = [&](std::size_t index) { return to_hertz(index * mels_apart); };
  std::vector<Band> bands(count);
  for (std::size_t index = 0; index < count; ++index) {
    const double low = corner(index);
    const double peak = corner(index + 1);
    const double high = corner(index + 2);
    Band& band = bands[index];
    band.first_bin = static_cast<std::size_t>(low / bin_hertz) + 1;
    for (std::size_t bin = band.first_bin; bin < transform_size / 2; ++bin) {
      const double hertz = bin * bin_hertz;
      if (hertz >= high) break;
      const double height = std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
      band.weights.push_back(height * 2 / (high - low));
    }
  }
  return bands;
}

}  // namespace baum::wav
