#pragma once

#include "durations.hpp"

namespace baum::semi_markov {

/// From the probability of each length.
Ages hazards_of(std::span<const double> lengths);

/// A stay of one step more than a negative binomial count. An infinite dispersion gives Poisson's.
struct Stay {
  double mean;
  double dispersion;

  Ages hazards(std::size_t ages) const;
  /// The probability that is misplaced when the last of so many hazards holds for ever.
  double tail_error(std::size_t ages) const;
};

}  // namespace baum::semi_markov
