#include "baum/model/update.hpp"

#include <cmath>

#include "baum/base/special.hpp"
#include "baum/model/parameter.hpp"

namespace baum {
namespace {

/// What a prior allows never becomes impossible by underflow.
constexpr double least_weight = 1e-300;

/// A gamma variate of a small shape is one of a larger times exp(this), which may underflow.
double log_shrinkage(double shape, Random& random) {
  return shape < 1 ? -random.exponential() / shape : 0;
}

double shrunken_gamma(double shape, double log_factor, Random& random) {
  const double factor = log_factor == 0 ? 1 : std::exp(log_factor);
  return factor == 0 ? 0 : factor * random.gamma(shape < 1 ? shape + 1 : shape);
}

}  // namespace

Posterior::Rate Posterior::gamma(double shape, double rate, double added_shape, double added_rate) {
  const double own_shape = shape + added_shape;
  const double own_rate = rate + added_rate;
  const double amount = use == Use::draw
                            ? shrunken_gamma(own_shape, log_shrinkage(own_shape, *random), *random)
                            : own_shape;
  const double value = std::max(amount / own_rate, least_weight);
  if (use != Use::weights) return {value, std::log(value)};

  const double slope = digamma(own_shape);
  divergence += added_shape * slope - log_gamma_rise(shape, added_shape) +
                shape * std::log1p(added_rate / rate) - value * added_rate;
  return {value, slope - std::log(own_rate)};
}

void Posterior::dirichlet(std::span<const double> counts, std::span<const double> prior,
                          std::span<double> shares) {
  const auto for_each_allowed = [&](const auto& visit) {
    for (std::size_t cell = 0; cell < prior.size(); ++cell) {
      if (prior[cell] > 0) visit(cell, prior[cell] + counts[cell]);
    }
  };
  std::ranges::fill(shares, 0);
  if (use == Use::weights) {
    double counted = 0;
    for_each_allowed([&](std::size_t cell, double /*shape*/) { counted += counts[cell]; });
    const double total = sum(prior);
    if (total == 0) return;
    const double whole = digamma(total + counted);
    divergence += log_gamma_rise(total, counted);
    for_each_allowed([&](std::size_t cell, double shape) {
      const double logarithm = digamma(shape) - whole;
      if (counts[cell] > 0)
        divergence += counts[cell] * logarithm - log_gamma_rise(prior[cell], counts[cell]);
      shares[cell] = logarithm < std::log(least_weight) ? least_weight : std::exp(logarithm);
    });
    return;
  }
  double top = log_zero;
  for_each_allowed([&](std::size_t cell, double shape) {
    shares[cell] = use == Use::draw ? log_shrinkage(shape, *random) : 0;
    top = std::max(top, shares[cell]);
  });
  for_each_allowed([&](std::size_t cell, double shape) {
    shares[cell] = use == Use::draw ? shrunken_gamma(shape, shares[cell] - top, *random) : shape;
  });
  const double total = sum(shares);
  for_each_allowed([&](std::size_t cell, double /*shape*/) {
    shares[cell] = std::max(shares[cell] / total, least_weight);
  });
}

Conjugate::~Conjugate() = default;

void require_conjugate(const Component& part, const Component& user) {
  require<Conjugate>(part, user, "a conjugate prior").check_prior(user);
}

bool estimate_shares(std::span<const double> counts, std::span<const double> prior, Update& update,
                     std::span<double> shares) {
  if (update.posterior) {
    update.posterior->dirichlet(counts, prior, shares);
    return true;
  }
  if (sum(counts) + sum(prior) < negligible_weight) return false;
  for (std::size_t cell = 0; cell < counts.size(); ++cell)
    shares[cell] = std::max(counts[cell] + prior[cell], update.least_count);
  const double total = sum(shares);
  for (double& share : shares) share /= total;
  return true;
}

}  // namespace baum
