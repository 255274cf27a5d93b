#pragma once

#include "durations.hpp"

namespace baum::semi_markov {

/// From the probability of each length.
Ages hazards_of(std::span<const double> lengths);

/// A stay of one step more than a negative binomial count. An infinite dispersion gives Poisson's.
struct Stay {
  double mean;
  double dispersion;

  /// The last holds for ever, and is the one that keeps the mean.
  Ages hazards(std::size_t ages) const;
  /// The probability that that geometric tail misplaces.
  double tail_error(std::size_t ages) const;
};

}  // namespace baum::semi_markov
