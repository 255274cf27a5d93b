#include "cepstrum.hpp"

#include <bit>
#include <numbers>

#include "baum/base/kernels.hpp"

namespace baum::wav {
namespace {

using std::numbers::pi;

constexpr double least_power = 1e-10;
constexpr double least_share_of_peak = 1e-8;  // 80 dB
constexpr double decibels_per_nat = 10 / std::numbers::ln10;

std::vector<double> periodic_hann(std::size_t size) {
  std::vector<double> taper(size);
  for (std::size_t index = 0; index < size; ++index)
    taper[index] = 0.5 - 0.5 * std::cos(2 * pi * index / size);
  return taper;
}

/// The first rows of the orthonormal DCT-II, times `scale`.
Matrix cosine_transform(std::size_t rows, std::size_t size, double scale) {
  Matrix cosines(rows, size);
  for (std::size_t row = 0; row < rows; ++row) {
    const double height = scale * std::sqrt((row == 0 ? 1.0 : 2.0) / size);
    for (std::size_t column = 0; column < size; ++column)
      cosines(row, column) = height * std::cos(pi * row * (column + 0.5) / size);
  }
  return cosines;
}

}  // namespace

Cepstrum::Cepstrum(const Analysis& analysis)
    : analysis_(analysis),
      transform_size_(std::bit_ceil(analysis.window)),
      transform_(transform_size_ / 2, false),  // a real transform is a complex one of half the size
      taper_(periodic_hann(analysis.window)),
      bands_(mel_bands(analysis.bands, analysis.rate, transform_size_)),
      cosines_(cosine_transform(analysis.coefficients, analysis.bands, decibels_per_nat)) {}

bool Cepstrum::has_empty_band() const {
  return std::ranges::any_of(bands_, [](const Band& band) { return band.weights.empty(); });
}

Matrix Cepstrum::band_powers(std::span<const double> samples) const {
  Matrix powers(bands_.size(), analysis_.frames_in(samples.size()));
  std::vector<double> tapered(transform_size_);
  std::vector<std::complex<double>> amplitudes(transform_size_ / 2);
  std::vector<double> spectrum(amplitudes.size());
  const std::ptrdiff_t window = std::ssize(taper_);
  for (std::size_t frame = 0; frame < powers.columns(); ++frame) {
    const auto start = static_cast<std::ptrdiff_t>(frame * analysis_.hop) - (window + 1) / 2;
    const std::ptrdiff_t end = std::min(window, std::ssize(samples) - start);
    std::ranges::fill(tapered, 0.0);
    for (std::ptrdiff_t index = std::max<std::ptrdiff_t>(0, -start); index < end; ++index)
      tapered[index] = taper_[index] * samples[start + index];
    // This folds the last bin into the first, and no band reaches either.
    transform_.transform_real(tapered.data(), amplitudes.data());
    std::ranges::transform(amplitudes, spectrum.begin(), [](auto bin) { return std::norm(bin); });
    for (std::size_t band = 0; band < bands_.size(); ++band)
      powers(band, frame) = bands_[band].power_in(spectrum);
  }
  return powers;
}

void Cepstrum::compute(std::span<const double> samples, const Tile& out) const {
  Matrix levels = band_powers(samples);
  const double floor = std::max(least_power, least_share_of_peak * extent_of(levels.flat()).most);
  for (double& power : levels.flat()) power = std::max(power, floor);
  take_logarithms(levels.tile());
  multiply(cosines_.tile(), levels.tile(), out);
}

}  // namespace baum::wav
