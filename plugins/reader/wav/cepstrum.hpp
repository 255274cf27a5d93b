#pragma once

#include <kissfft/kissfft.hh>

#include "baum/base/matrix.hpp"
#include "mel_bands.hpp"

namespace baum::wav {

struct Analysis {
  /// Frames are centred on sample 0 and every `hop` after it, so even one sample makes a frame.
  std::size_t frames_in(std::size_t samples) const { return 1 + samples / hop; }
  bool operator==(const Analysis&) const = default;

  int rate;
  std::size_t window;  ///< In samples, and at least 4.
  std::size_t hop;     ///< In samples.
  std::size_t bands;
  std::size_t coefficients;
};

/// Mel-frequency cepstral coefficients, as librosa defines them.
class Cepstrum {
 public:
  explicit Cepstrum(const Analysis& analysis);

  const Analysis& analysis() const { return analysis_; }
  bool has_empty_band() const;
  /// `out` is coefficients by frames.
  void compute(std::span<const double> samples, const Tile& out) const;

 private:
  Matrix band_powers(std::span<const double> samples) const;

  Analysis analysis_;
  std::size_t transform_size_;
  kissfft<double> transform_;
  std::vector<double> taper_;
  std::vector<Band> bands_;
  Matrix cosines_;  ///< From the bands' natural logarithms to coefficients in decibels.
};

}  // namespace baum::wav
