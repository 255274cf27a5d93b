#include "structure.hpp"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <map>

#include "graphviz.hpp"

namespace baum::graph {
namespace {

State state_named(const Setting& typed, const States& states) {
  const State state = states.vocabulary()->find(compose(typed.as_text()).value_or(""));
  if (state == missing_symbol)
    typed.refuse(cat("there is no state ", quote(typed.as_text()),
                     suggest(typed.as_text(), states.vocabulary()->names())));
  return state;
}

Structure from_edges(const Setting& edges, const States& states) {
  if (edges.items().empty())
    edges.refuse(
        "edges is a list such as [[a, a, 0.9], [a, b, 0.1]]; in Python, a list and not an array");
  const std::size_t fields = edges.items()[0].items().size();
  std::map<std::pair<State, State>, const Setting*> sorted;
  for (const Setting& edge : edges.items()) {
    if (!edge.is_list() || edge.items().size() != fields || fields < 2 || fields > 3)
      edge.refuse("every edge is [from, to, probability], or else every edge is [from, to]");
    const std::pair ends(state_named(edge.items()[0], states),
                         state_named(edge.items()[1], states));
    if (!sorted.emplace(ends, &edge.items().back()).second)
      edge.refuse(cat("the edge from ", quote(states[ends.first]), " to ",
                      quote(states[ends.second]), " is listed twice"));
  }
  Structure structure;
  for (const auto& [ends, typed] : sorted) {
    const double probability = fields == 3 ? typed->as_number() : 1;
    structure.arcs.push_back({ends.first, ends.second, probability});
    if (fields == 3) structure.typed.push_back(typed);
  }
  return structure;
}

Structure from_topology(const std::string& topology, std::int64_t reach, std::int64_t size) {
  reach = std::min(reach, size - 1);
  require_memory(200.0 * static_cast<double>(size * (reach + 1)), "the edges");
  Structure structure;
  for (std::int64_t from = 0; from < size; ++from) {
    const auto first = std::ssize(structure.arcs);
    for (std::int64_t to = topology == "banded" ? std::max<std::int64_t>(from - reach, 0) : from;
         to <= from + reach; ++to) {
      if (to < size || topology == "cyclic")
        structure.arcs.push_back({static_cast<State>(from), static_cast<State>(to % size), 1});
    }
    std::ranges::sort(structure.arcs.begin() + first, structure.arcs.end(), {}, &Arc::to);
  }
  return structure;
}

}  // namespace

Structure read_structure(const Options& options, const States& states) {
  const auto is_given = [&](const char* key) { return !options[key].is_null(); };
  if (std::ranges::count_if(std::array{"edges", "graphviz", "topology"}, is_given) != 1)
    options.values().refuse(
        "a graph needs `edges`, `graphviz` or a `topology`, and only one of them");
  if (is_given("edges")) return from_edges(options["edges"], states);
  if (is_given("topology"))
    return from_topology(options["topology"].as_text(), options["reach"].as_integer(),
                         std::ssize(states));
  const auto imported =
      std::make_shared<const Setting>(read_graphviz(options["graphviz"].as_path_beside()));
  Structure structure = from_edges(*imported, states);
  structure.imported = imported;
  return structure;
}

Names unreached(std::span<const Arc> arcs, std::span<const double> sources, bool goes_back,
                const States& states) {
  // One more vertex leads to every source.
  std::vector<std::pair<std::size_t, std::size_t>> ends;
  for (const Arc& arc : arcs) {
    if (arc.weight > 0)
      ends.emplace_back(goes_back ? arc.to : arc.from, goes_back ? arc.from : arc.to);
  }
  for (std::size_t state = 0; state < sources.size(); ++state) {
    if (sources[state] > 0) ends.emplace_back(states.size(), state);
  }
  const boost::adjacency_list<> graph(ends.begin(), ends.end(), states.size() + 1);
  std::vector<boost::default_color_type> colours(states.size() + 1);
  boost::breadth_first_search(graph, states.size(), boost::color_map(colours.data()));
  Names names;
  for (std::size_t state = 0; state < states.size(); ++state) {
    if (colours[state] == boost::white_color) names.push_back(states[state]);
  }
  return names;
}

}  // namespace baum::graph
