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

/// Names, in a notice, the states that no path reaches from those with a `start` above 0.
void report_unreachable(std::span<const Arc> arcs, std::span<const double> start,
                        const States& states);

}  // namespace baum::graph
