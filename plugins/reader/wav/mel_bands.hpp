#pragma once

#include <span>
#include <vector>

namespace baum::wav {

/// A triangular filter over a power spectrum.
struct Band {
  double power_in(std::span<const double> spectrum) const;

  std::size_t first_bin = 0;
  std::vector<double> weights;  ///< None if it lies between two bins.
};

/// Triangles of unit area, evenly spaced on Slaney's mel scale from 0 Hz to half of `rate`.
std::vector<Band> mel_bands(std::size_t count, int rate, std::size_t transform_size);

}  // namespace baum::wav
