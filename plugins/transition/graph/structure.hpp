#pragma once

#include "baum/model/sparse_transition.hpp"

namespace baum::graph {

using Arc = SparseTransition::Arc;

/// A graph as the user described it.
struct Structure {
  std::vector<Arc> arcs;                    ///< In order of `from` and then of `to`.
  std::vector<const Setting*> typed;        ///< Each arc's probability; empty if none was given.
  std::shared_ptr<const Setting> imported;  ///< A Graphviz file, as a list of edges.
};

/// From the keys `edges`, `graphviz`, or `topology` and `reach`.
Structure read_structure(const Options& options, const States& states);

/// The states that no path reaches from those whose `sources` are above 0; or that reach none of
/// them.
Names unreached(std::span<const Arc> arcs, std::span<const double> sources, bool goes_back,
                const States& states);

}  // namespace baum::graph
