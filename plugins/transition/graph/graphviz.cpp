#include "graphviz.hpp"

// Inside Boost's shared_ptr, GCC takes one kind of control block for a larger one, and warns.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/graphviz.hpp>
#pragma GCC diagnostic pop

#include "baum/data/text_file.hpp"

namespace baum::graph {
namespace {

struct Node {
  std::string name;
};
struct Link {
  std::string probability;
  std::string label;
};
using Drawing = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, Node, Link>;

/// In Graphviz `strict` forbids repeated edges, as baum does anyway. Boost would drop every loop
/// too.
std::string without_strict(std::string text) {
  const std::string lower = boost::to_lower_copy(text, std::locale::classic());
  for (std::size_t at = 0; (at = lower.find("strict", at)) != std::string::npos; ++at) {
    const std::size_t next = lower.find_first_not_of(" \t\n", at + 6);
    if (next != std::string::npos && lower.compare(next, 7, "digraph") == 0)
      text.replace(at, 6, 6, ' ');
  }
  return text;
}

Drawing parse(const std::string& text, const Position& position) {
  Drawing drawing;
  boost::dynamic_properties properties(boost::ignore_other_properties);
  properties.property("node_id", boost::get(&Node::name, drawing));
  properties.property("probability", boost::get(&Link::probability, drawing));
  properties.property("label", boost::get(&Link::label, drawing));
  try {
    boost::read_graphviz(text, drawing, properties);
  } catch (const boost::undirected_graph_error&) {
    throw InputError(position,
                     "a chain's moves have a direction: write digraph, and -> between states");
  } catch (const std::exception& error) {
    const std::string cause = std::string(error.what()).substr(0, 200);
    // Boost's parser, in some releases, takes a group only after its keyword.
    const bool is_bare_group = cause.contains("to start subgraph");
    throw InputError(position,
                     cat("cannot read this as a Graphviz graph: ",
                         is_bare_group ? "write `subgraph {` where a group opens with a bare `{`"
                                       : printable(cause)));
  }
  return drawing;
}

/// Graphviz keeps a doubled backslash in a name as it is, and draws it as one.
std::string as_drawn(std::string name) {
  for (std::size_t at = 0; (at = name.find("\\\\", at)) != std::string::npos; ++at)
    name.erase(at, 1);
  return name;
}

}  // namespace

Setting read_graphviz(const std::filesystem::path& path) {
  TextFile file(path);
  std::string text;
  for (std::string_view line; file.next(line);) text.append(line) += '\n';
  const Position position = file.position().at(0);
  const Drawing drawing = parse(without_strict(text), position);

  Setting edges = Setting::list();
  for (const auto& link : boost::make_iterator_range(boost::edges(drawing))) {
    const Names ends = {as_drawn(drawing[boost::source(link, drawing)].name),
                        as_drawn(drawing[boost::target(link, drawing)].name)};
    Setting edge = Setting::list(ends);
    const Link& own = drawing[link];
    if (!own.probability.empty() || parse_number(trim(own.label)))
      edge.push_back(
          Setting::plain(std::string(trim(own.probability.empty() ? own.label : own.probability))));
    if (!edges.items().empty() && edge.items().size() != edges.items()[0].items().size())
      throw InputError(position, cat("either every edge has a probability or none has; see ",
                                     quote(ends[0]), " -> ", quote(ends[1])));
    edges.push_back(std::move(edge));
  }
  if (edges.items().empty()) throw InputError(position, "this graph has no edges");
  return std::move(edges).placed(position);
}

}  // namespace baum::graph
