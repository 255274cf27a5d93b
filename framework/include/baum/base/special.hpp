#pragma once

#include <array>
#include <functional>

// Special functions. All are safe from any thread.

namespace baum {

double log_gamma(double x);
extern const std::array<double, 1024> small_log_factorials;
inline double log_factorial(double count) {
  const bool is_small = count >= 0 && count < small_log_factorials.size();
  return is_small ? small_log_factorials[static_cast<int>(count)] : log_gamma(count + 1);
}
double digamma(double x);
/// log_gamma(x + gap) - log_gamma(x), and the same for digamma. They keep their digits at a large
/// x.
double log_gamma_rise(double x, double gap);
double digamma_rise(double x, double gap);
/// The probability that a standard normal lies below `x`, and its inverse.
double normal_below(double x);
double normal_quantile(double probability);
/// exp(-x) times the modified Bessel function of order 0 or 1, for any x from 0 up.
double scaled_bessel_i(int order, double x);

/// The log probability of each count, where the variance is mean + mean^2 / dispersion.
class NegativeBinomialLogs {
 public:
  /// An infinite dispersion gives Poisson's.
  NegativeBinomialLogs(double mean, double dispersion);
  double operator()(double count) const { return (*this)(count, log_factorial(count)); }
  /// For many distributions at one count.
  double operator()(double count, double its_log_factorial) const;

 private:
  double at_huge(double count) const;

  double mean_;
  double dispersion_;
  double at_zero_;
  double per_count_;
  double log_gamma_;  ///< Of the dispersion.
};

/// Where a rising function crosses 0 between two positive bounds; or else the nearer bound.
double root_of_rising(const std::function<double(double)>& function, double least, double most);
/// Where a function with one peak is highest, between two positive bounds.
double peak_of(const std::function<double(double)>& function, double least, double most);

}  // namespace baum
