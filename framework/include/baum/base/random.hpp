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

}  // namespace baum
