#include "baum/base/special.hpp"

#include <array>
#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <numbers>

namespace baum {

double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double log_factorial(double count) {
  static const auto known = [] {
    std::array<double, 1024> table{};
    for (std::size_t n = 0; n < table.size(); ++n) table[n] = log_gamma(static_cast<double>(n + 1));
    return table;
  }();
  return count >= 0 && count < known.size() ? known[static_cast<std::size_t>(count)]
                                            : log_gamma(count + 1);
}

double digamma(double x) { return boost::math::digamma(x); }

double scaled_bessel_i(int order, double x) {
  if (x < 500) return std::exp(-x) * boost::math::cyl_bessel_i(order, x);
  // Further out the function itself overflows, and its asymptotic series is exact to rounding.
  double term = 1;
  double total = 1;
  for (int n = 1; n <= 6; ++n)
    total += term *= ((2 * n - 1) * (2 * n - 1) - 4 * order * order) / (8 * n * x);
  return total / std::sqrt(2 * std::numbers::pi * x);
}

double root_of_rising(const std::function<double(double)>& function, double least, double most) {
  const double at_least = function(least);
  const double at_most = function(most);
  if (at_least >= 0) return least;
  if (at_most <= 0) return most;
  // In logarithms, since the bounds lie many powers of ten apart.
  std::uintmax_t most_steps = 200;
  const auto bracket = boost::math::tools::toms748_solve(
      [&](double power) { return function(std::exp(power)); }, std::log(least), std::log(most),
      at_least, at_most, [](double low, double high) { return high - low < 1e-14; }, most_steps);
  return std::exp((bracket.first + bracket.second) / 2);
}

}  // namespace baum
