// Only the listed moves, at a cost in proportion to their number.

#include "baum/base/log.hpp"
#include "baum/model/move_table.hpp"
#include "baum/runtime/plugin.hpp"
#include "structure.hpp"

namespace baum::graph {
namespace {

class Graph final : public Copyable<Graph, SparseTransition>, public Conjugate {
 public:
  static Declaration declaration() {
    return {.name = "graph",
            .summary = "Only some moves are possible, and time and memory follow their number.",
            .options = {{"edges", Type::block,
                         "A list of [from, to, probability], or of [from, to] to learn them all."},
                        {"graphviz", Type::paths,
                         "In place of edges: a Graphviz file. A number in an edge's `probability` "
                         "or `label` is its probability."},
                        {.name = "topology",
                         .help = "In place of edges: each state may stay or move on, for `banded` "
                                 "also back, and for "
                                 "`cyclic` round to the first. `left_to_right` starts in the first "
                                 "state unless `start` is given.",
                         .choices = {"left_to_right", "banded", "cyclic"}},
                        {"reach", Type::integer,
                         "How many states a topology's move may span: 2 allows a skip.",
                         Setting::integer(1), 1},
                        Pseudocount::option(),
                        Pseudocount::stickiness_option()},
            .example = "{type: graph, edges: [[0, 0, 0.8], [0, 1, 0.2], [1, 0, 1]]}"};
  }

  Graph(const Options& options, const Context& context)
      : Graph(options, context, read_structure(options, context.states)) {}

  std::vector<Parameter*> parameters() override {
    std::vector<Parameter*> all = Transition::parameters();
    all.push_back(&moves_.parameter());
    return all;
  }

  std::size_t free_parameters() const override { return moves_.free_parameters(*this); }
  double log_prior() const override { return moves_.log_prior(*this); }
  void check_prior(const Component& user) const override {
    moves_.pseudocount().require_proper(user);
  }
  void update(TransitionCounts counts, Update& update) override {
    moves_.update(*this, counts, update);
  }

  void adapt(std::span<const ColumnSummary> columns) override {
    Transition::adapt(columns);
    moves_.parameter().name_column = [arcs = std::make_shared<const std::vector<Arc>>(arcs_),
                                      names = states()](std::size_t arc) {
      return cat(names[(*arcs)[arc].from], ',', names[(*arcs)[arc].to]);
    };
    moves_.guess(*this, [](std::size_t /*from*/, std::size_t /*arc*/) { return 1.0; });
  }

  void initialise(double stay, Random& random) override { moves_.guess(*this, stay, random); }

  void refresh() override {
    for (std::size_t arc = 0; arc < arcs_.size(); ++arc)
      arcs_[arc].weight = moves_.parameter().values(0, arc);
    set_arcs(arcs_);
  }

  void pin(Setting& block) const override {
    if (!imported_) return;
    block.set("graphviz", {});
    block.set("edges", *imported_);
  }

  void save(Setting& block) const override {
    Transition::save(block);
    for (const char* const key : {"graphviz", "topology", "reach"}) block.erase(key);
    Setting edges = Setting::list();
    for (const Arc& arc : arcs_) {
      Setting edge = Setting::list(Names{states()[arc.from], states()[arc.to]});
      edge.push_back(Setting::number(arc.weight));
      edges.push_back(std::move(edge));
    }
    block.set("edges", std::move(edges));
  }

 private:
  Graph(const Options& options, const Context& context, const Structure& structure)
      : Copyable(context),
        arcs_(structure.arcs),
        imported_(structure.imported),
        moves_(*this, options, context.end, checked_firsts(options.values()), targets(),
               structure.typed) {
    if (options["topology"].is_scalar() && options["topology"].as_text() == "left_to_right" &&
        !start().given) {
      Setting first = Setting::map();
      first.set(states()[0], Setting::integer(1));
      start() = Parameter("start", Domain::distribution, Shape::over_states, first, states());
    }
    moves_.parameter().name = "edges";
    for (const Parameter* boundary : {&start(), &end()}) {
      if (!boundary->given) continue;
      const bool is_end = boundary == &end();
      if (const Names lost = unreached(arcs_, boundary->values.flat(), is_end, states());
          !lost.empty())
        log_notice(cat(is_end ? "no sequence can end after" : "no path reaches",
                       " these states: ", list_of(lost)));
    }
  }

  std::vector<State> targets() const {
    std::vector<State> states;
    for (const Arc& arc : arcs_) states.push_back(arc.to);
    return states;
  }

  /// Each state's first arc. Refuses dead ends.
  std::vector<std::size_t> checked_firsts(const Setting& block) const {
    std::vector<std::size_t> firsts = {0};
    Names stuck;
    for (State from = 0; from < std::ssize(states()); ++from) {
      firsts.push_back(std::ranges::upper_bound(arcs_, from, {}, &Arc::from) - arcs_.begin());
      const bool must_move = !can_end() || (end().given && end().values(0, from) < 1);
      if (must_move && firsts[from] == firsts.back()) stuck.push_back(states()[from]);
    }
    if (!stuck.empty())
      block.refuse(cat("no edge leaves these states: ", list_of(stuck),
                       "; give each one, or an `end` of 1"));
    return firsts;
  }

  std::vector<Arc> arcs_;
  std::shared_ptr<const Setting> imported_;
  MoveTable moves_;
};

}  // namespace
}  // namespace baum::graph

BAUM_PLUGIN(baum::graph::Graph)
