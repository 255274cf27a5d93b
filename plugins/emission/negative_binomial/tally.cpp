#include "tally.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "baum/base/lookup.hpp"

namespace baum::tally {
namespace {

constexpr std::size_t per_octave = 16;
constexpr int first_octave = 8;
constexpr int octaves = 32;

struct Chebyshev {
  Chebyshev() {
    for (std::size_t index = 0; index < per_octave; ++index) {
      const double angle = std::numbers::pi * (static_cast<double>(index) + 0.5) / per_octave;
      places[index] = 1.5 + 0.5 * std::cos(angle);
      factors[index] = (index % 2 == 0 ? 1 : -1) * std::sin(angle);
    }
  }
  std::array<double, per_octave> places{};   ///< Between 1 and 2.
  std::array<double, per_octave> factors{};  ///< Of the barycentric formula.
};
const Chebyshev chebyshev;

void add_large(double count, ConstTile weights, Tile tally) {
  const int octave = std::ilogb(count);
  const double place = std::scalbn(count, -octave);
  std::array<double, per_octave> shares{};
  // The tiny term matters only if the count is exactly at a point.
  for (std::size_t index = 0; index < per_octave; ++index)
    shares[index] = chebyshev.factors[index] / (place - chebyshev.places[index] + 1e-200);
  const double scale = 1 / std::reduce(shares.begin(), shares.end());
  const Tile own = tally.band(1 + exact_counts + (octave - first_octave) * per_octave, per_octave);
  for (std::size_t state = 0; state < weights.rows; ++state) {
    const double weight = weights(state, 0) * scale;
    for (std::size_t index = 0; index < per_octave; ++index)
      own(index, state) += weight * shares[index];
  }
}

}  // namespace

std::span<const double> points() {
  static const std::vector<double> all = [] {
    std::vector<double> counts(exact_counts);
    std::ranges::iota(counts, 0);
    for (int octave = first_octave; octave < first_octave + octaves; ++octave) {
      for (const double place : chebyshev.places) counts.push_back(std::scalbn(place, octave));
    }
    return counts;
  }();
  return all;
}

void find_keys(std::span<const double> counts, std::vector<std::int32_t>& keys) {
  keys.resize(counts.size());
  std::ranges::transform(counts, keys.begin(), [](double count) {
    return static_cast<std::int32_t>(count < exact_counts ? count : -1);
  });
}

void add(std::span<const double> counts, ConstTile weights, Tile tally) {
  thread_local std::vector<std::int32_t> keys;
  find_keys(counts, keys);
  add_to_rows(keys, -1, weights, tally);
  for (std::size_t n = 0; n < counts.size(); ++n) {
    if (counts[n] >= exact_counts) add_large(counts[n], weights.slice(n, 1), tally);
  }
}

}  // namespace baum::tally
