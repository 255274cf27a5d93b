#include "baum/base/special.hpp"

#include <array>
#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/tools/minima.hpp>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <numbers>

namespace baum {

namespace {

/// From here on, the short series below are exact to rounding.
constexpr double far_out = 256;

double stirling(double x) {
  return (x - 0.5) * (std::log(x) - 1) + 0.5 * (std::log(2 * std::numbers::pi) - 1);
}
/// What Stirling's formula leaves out of log_gamma, and its logarithm out of digamma.
double log_gamma_rest(double x) { return (1 / 12.0 - 1 / (360 * x * x)) / x; }
double digamma_rest(double x) { return -(0.5 + (1 / 12.0 - 1 / (120 * x * x)) / x) / x; }

}  // namespace

double log_gamma(double x) {
  if (x >= far_out) return stirling(x) + log_gamma_rest(x);
  int sign = 0;
  return lgamma_r(x, &sign);
}

const std::array<double, 1024> small_log_factorials = [] {
  std::array<double, 1024> table{};
  for (std::size_t n = 0; n < table.size(); ++n) table[n] = log_gamma(static_cast<double>(n + 1));
  return table;
}();

double digamma(double x) {
  namespace policies = boost::math::policies;
  return boost::math::digamma(x, policies::make_policy(policies::promote_double<false>()));
}

double normal_below(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

double normal_quantile(double probability) {
  namespace policies = boost::math::policies;
  return -std::numbers::sqrt2 *
         boost::math::erfc_inv(2 * probability,
                               policies::make_policy(policies::promote_double<false>()));
}

double log_gamma_rise(double x, double gap) {
  if (x < far_out) return log_gamma(x + gap) - log_gamma(x);
  return (x - 0.5) * std::log1p(gap / x) + gap * (std::log(x + gap) - 1) + log_gamma_rest(x + gap) -
         log_gamma_rest(x);
}

double digamma_rise(double x, double gap) {
  if (x < far_out) return digamma(x + gap) - digamma(x);
  return std::log1p(gap / x) + (digamma_rest(x + gap) - digamma_rest(x));
}

NegativeBinomialLogs::NegativeBinomialLogs(double mean, double dispersion)
    : mean_(mean),
      dispersion_(dispersion),
      at_zero_(std::isinf(dispersion) ? -mean : -dispersion * std::log1p(mean / dispersion)),
      per_count_(std::log(mean) - (std::isinf(dispersion) ? 0 : std::log(dispersion + mean))),
      log_gamma_(log_gamma(dispersion)) {}

// Loader's saddle-point form, in which the terms of size count * log(count) have cancelled.
double NegativeBinomialLogs::at_huge(double count) const {
  const auto log_ratio = [](double gap, double ratio) {
    return std::abs(gap) < 0.5 ? std::log1p(gap) : std::log(ratio);
  };
  const double r = dispersion_;
  const double gap = (mean_ - count) / (1 + mean_ / r);
  const double own =
      count * log_ratio(gap / count, mean_ / count * (1 + count / r) / (1 + mean_ / r)) -
      0.5 * std::log(2 * std::numbers::pi * count * (1 + count / r)) - log_gamma_rest(count);
  if (std::isinf(r)) return own - gap;
  return own + r * log_ratio(-gap / r, (r + count) / (r + mean_)) + log_gamma_rest(r + count) -
         (r < far_out ? log_gamma_ - stirling(r) : log_gamma_rest(r));
}

double NegativeBinomialLogs::operator()(double count, double its_log_factorial) const {
  if (count > 1e5) return at_huge(count);
  const double plain = at_zero_ + count * per_count_ - its_log_factorial;
  if (dispersion_ < far_out) return plain + log_gamma(dispersion_ + count) - log_gamma_;
  return std::isinf(dispersion_) ? plain : plain + log_gamma_rise(dispersion_, count);
}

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

double peak_of(const std::function<double(double)>& function, double least, double most) {
  const auto depth = [&](double power) { return -function(std::exp(power)); };
  constexpr int bits = std::numeric_limits<double>::digits / 2;
  return std::exp(
      boost::math::tools::brent_find_minima(depth, std::log(least), std::log(most), bits).first);
}

}  // namespace baum
