#pragma once

#include "baum/runtime/registry.hpp"

// A mixture's components, as a set: each is an emission over all the states.

namespace baum::mixture {

using Components = std::vector<std::unique_ptr<Emission>>;

/// From the keys `of` and `components`, which `weights` may stand in for.
Components make_components(const Options& options, const Context& context,
                           const Parameter& weights);

/// The columns that suit them all. Throws InputError if they ask for different ones.
std::vector<ColumnSpec> common_columns(const Components& components, const Names& offered);

/// Within each state, puts components of one family, and their `weights`, in order of their first
/// table.
void sort_components(const Components& components, Parameter& weights);

}  // namespace baum::mixture
