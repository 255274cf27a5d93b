#pragma once

#include "conformance/law.hpp"

namespace baum::conformance {

/// Simulated observations, as the columns that the emission asks for.
std::vector<Column> draw_columns(const Emission& emission, std::span<const State> states,
                                 Random& random);

void sampler_matches_density(const Subject& subject);
/// With any one of several columns missing, the density must be that of the others.
void expect_marginal_densities(const Emission& emission);

}  // namespace baum::conformance
