#include "baum/base/random.hpp"

#include <algorithm>
#include <array>
#include <boost/random/binomial_distribution.hpp>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <boost/random/uniform_01.hpp>
#include <boost/random/uniform_int_distribution.hpp>

namespace baum {

Random Random::child(std::uint64_t index) const {
  std::seed_seq mixer{seed_, seed_ >> 32, index, index >> 32};
  std::array<std::uint32_t, 2> words{};
  mixer.generate(words.begin(), words.end());
  return Random(std::uint64_t{words[0]} << 32 | words[1]);
}

double Random::uniform() { return boost::random::uniform_01<double>()(engine_); }

double Random::normal() { return boost::random::normal_distribution<double>()(engine_); }

double Random::exponential() { return boost::random::exponential_distribution<double>()(engine_); }

// Marsaglia and Tsang's method, since Boost's takes a tangent and two more functions at each try.
double Random::gamma(double shape) {
  if (shape < 1) {
    const double larger = gamma(shape + 1);
    return larger * std::exp(-exponential() / shape);
  }
  const double centre = shape - 1.0 / 3;
  const double spread = 1 / std::sqrt(9 * centre);
  while (true) {
    const double x = normal();
    const double root = 1 + spread * x;
    if (root <= 0) continue;
    const double cube = root * root * root;
    const double chance = uniform();
    if (chance < 1 - 0.0331 * x * x * x * x ||
        std::log(chance) < x * x / 2 + centre * (1 - cube + std::log(cube)))
      return centre * cube;
  }
}

double Random::poisson(double rate) {
  // Beyond whole numbers of 64 bits, the normal limit is exact to rounding.
  if (rate > 1e18) return rate + std::sqrt(rate) * normal();
  return static_cast<double>(boost::random::poisson_distribution<std::int64_t>(rate)(engine_));
}

double Random::binomial(double trials, double probability) {
  return static_cast<double>(boost::random::binomial_distribution<std::int64_t>(
      static_cast<std::int64_t>(trials), probability)(engine_));
}

std::size_t Random::below(std::size_t bound) {
  return boost::random::uniform_int_distribution<std::size_t>(0, bound - 1)(engine_);
}

std::size_t Random::pick(std::span<const double> running_totals) {
  // A point in (0, total] never lands on an entry of weight zero.
  const double point = (1 - uniform()) * running_totals.back();
  return static_cast<std::size_t>(std::ranges::lower_bound(running_totals, point) -
                                  running_totals.begin());
}

void Random::shuffle(std::span<std::size_t> items) {
  for (std::size_t left = items.size(); left > 1; --left) {
    std::swap(items[left - 1], items[below(left)]);
  }
}

}  // namespace baum
