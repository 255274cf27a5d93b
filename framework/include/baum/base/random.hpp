#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>

namespace baum {

/// A stream of random numbers that a seed fixes, whichever standard library is in use.
class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(seed), engine_(seed) {}

  /// A separate stream that depends on this one's seed and on `index`, not on what it has drawn.
  Random child(std::uint64_t index) const;

  double uniform();  ///< In [0, 1).
  double normal();
  double exponential();
  double gamma(double shape);  ///< With scale 1.
  double poisson(double rate);
  double binomial(double trials, double probability);
  std::size_t below(std::size_t bound);
  /// An index drawn in proportion to the weights whose running totals are given.
  std::size_t pick(std::span<const double> running_totals);
  void shuffle(std::span<std::size_t> items);

 private:
  std::uint64_t seed_;
  std::mt19937_64 engine_;
};

/// Uniform numbers that cost nothing to set up, for a stream per sequence: Steele, Lea and Flood's
/// SplitMix64.
class Uniforms {
 public:
  Uniforms(std::uint64_t key, std::uint64_t index) : state_(mixed(mixed(key) + index)) {}

  /// In (0, 1].
  double next() {
    state_ += 0x9e3779b97f4a7c15;
    return static_cast<double>(static_cast<std::int64_t>(mixed(state_) >> 11) + 1) * 0x1p-53;
  }

 private:
  static std::uint64_t mixed(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

}  // namespace baum
