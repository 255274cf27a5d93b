#pragma once

#include "baum/model/emission.hpp"

// One column of an emission's observations on its own, from the densities alone, so that it serves
// every family. `columns` are the emission's, with their symbols filled in.

namespace baum {

/// The density of each value, or the probability of each symbol's number, with the other columns
/// missing: a row per state.
Matrix marginal_densities(const Emission& emission, std::span<const ColumnSpec> columns,
                          std::size_t column, std::span<const double> values);

/// Whether those are all there is to say: the emission has no inputs, and no rule ties the columns.
bool has_marginals(std::span<const ColumnSpec> columns);

/// So many draws from each state, always the same. Empty if the emission cannot draw.
std::vector<double> typical_values(const Emission& emission, std::span<const ColumnSpec> columns,
                                   std::size_t column, std::size_t each);

/// Each state's probability below, at and above each of some values: a row per state.
struct Tails {
  Matrix below;
  Matrix at;
  Matrix above;
};

/// `values` rise strictly. Symbols count in the order of their alphabet. Empty if the densities
/// cannot be summed or integrated to 1.
std::optional<Tails> tails_of(const Emission& emission, std::span<const ColumnSpec> columns,
                              std::size_t column, std::span<const double> values);

std::vector<ColumnSpec> specs_of(std::span<const Column> columns);

}  // namespace baum
