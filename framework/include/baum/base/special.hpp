#pragma once

#include <functional>

// Special functions. All are safe from any thread.

namespace baum {

double log_gamma(double x);
/// Quick for small counts.
double log_factorial(double count);
double digamma(double x);
/// exp(-x) times the modified Bessel function of order 0 or 1, for any x from 0 up.
double scaled_bessel_i(int order, double x);

/// Where a rising function crosses 0 between two positive bounds; or else the nearer bound.
double root_of_rising(const std::function<double(double)>& function, double least, double most);

}  // namespace baum
