// Only the listed moves, at a cost in proportion to their number.

#include "baum/runtime/plugin.hpp"
#include "structure.hpp"

namespace baum::graph {
namespace {

class Graph final : public Copyable<Graph, SparseTransition> {
 public:
  static Declaration declaration() {
    return {.name = "graph",
            .summary = "Only some moves are possible, and time and memory follow their number.",
            .options = {{"edges", Type::block,
                         "A list of [from, to, probability], or of [from, to] to learn them all."},
                        {.name = "topology",
                         .help = "In place of edges: each state may stay or move on, for `banded` "
                                 "also back, and for "
                                 "`cyclic` round to the first. `left_to_right` starts in the first "
                                 "state unless `start` is given.",
                         .choices = {"left_to_right", "banded", "cyclic"}},
                        {"reach", Type::integer,
                         "How many states a topology's move may span: 2 allows a skip.",
                         Setting::integer(1), 1},
                        Pseudocount::option()},
            .example = "{type: graph, edges: [[0, 0, 0.8], [0, 1, 0.2], [1, 0, 1]]}"};
  }

  Graph(const Options& options, const Context& context)
      : Copyable(context),
        moves_("probabilities", Domain::probability, Shape::over_states, {}, states()),
        pseudocount_(options) {
    const Structure structure = read_structure(options, states());
    arcs_ = structure.arcs;
    for (State from = 0; from <= std::ssize(states()); ++from)
      firsts_.push_back(std::ranges::lower_bound(arcs_, from, {}, &Arc::from) - arcs_.begin());
    if (options["topology"].is_scalar() && options["topology"].as_text() == "left_to_right") {
      Setting first = Setting::map();
      first.set(states()[0], Setting::integer(1));
      if (!start().given)
        start() = Parameter("start", Domain::distribution, Shape::over_states, first, states());
    }
    refuse_dead_ends(options.values());
    if (!structure.typed.empty()) take_probabilities(structure, context.end);
    if (start().given) report_unreachable(arcs_, start().values.flat(), states());
  }

  std::vector<Parameter*> parameters() override {
    std::vector<Parameter*> all = Transition::parameters();
    all.push_back(&moves_);
    return all;
  }

  std::size_t free_parameters() const override {
    std::size_t total = start().free_count();
    for (std::size_t from = 0; from < states().size() && !moves_.frozen; ++from) {
      std::size_t entries = learns_end(from) ? 1 : 0;
      for (std::size_t arc = firsts_[from]; arc < firsts_[from + 1]; ++arc)
        entries += moves_.allows(0, arc) ? 1 : 0;
      total += std::max<std::size_t>(entries, 1) - 1;
    }
    return total;
  }

  void adapt(std::span<const ColumnSummary> columns) override {
    Transition::adapt(columns);
    std::vector<double> ends;
    for (std::size_t from = 0; from < states().size(); ++from)
      ends.push_back(firsts_[from] == firsts_[from + 1] ? 1 : initial_end);
    if (can_end()) end().default_to(ends, states());
    guess([](const Arc& /*arc*/, std::size_t /*arcs*/) { return 1.0; });
  }

  void initialise(double stay, Random& random) override {
    guess([&](const Arc& arc, std::size_t arcs) {
      return arc.from == arc.to ? stay * static_cast<double>(std::max<std::size_t>(arcs - 1, 1))
                                : (1 - stay) * (0.5 + random.uniform());
    });
  }

  void refresh() override {
    for (std::size_t arc = 0; arc < arcs_.size(); ++arc) arcs_[arc].weight = moves_.values(0, arc);
    set_arcs(arcs_);
  }

  void update(TransitionCounts counts, Update& update) override {
    const double pseudocount = pseudocount_.in(update);
    start().estimate(0, counts.start, pseudocount);
    for (std::size_t from = 0; from < states().size() && !moves_.frozen; ++from) {
      std::vector<double> uses;
      for (std::size_t arc = firsts_[from]; arc < firsts_[from + 1]; ++arc)
        uses.push_back(moves_.allows(0, arc) ? counts.moves[arc] + pseudocount : 0);
      const double moved = sum(uses);
      const double ended = learns_end(from) ? counts.end[from] + pseudocount : 0;
      if (moved + ended < negligible_weight) continue;
      if (learns_end(from)) end().values(0, from) = ended / (moved + ended);
      const double factor = (learns_end(from) ? 1 : moving_mass(from)) / (moved + ended);
      std::ranges::transform(uses, row(from).begin(), [&](double count) { return count * factor; });
    }
  }

  double log_prior() const override {
    double total = 0;
    for (const Parameter* table : view_parameters())
      total += table->log_prior(pseudocount_.under_em());
    return total;
  }

  void save(Setting& block) const override {
    Transition::save(block);
    for (const char* const key : {"probabilities", "topology", "reach"}) block.erase(key);
    Setting edges = Setting::list();
    for (const Arc& arc : arcs_) {
      Setting edge = Setting::list(Names{states()[arc.from], states()[arc.to]});
      edge.push_back(Setting::number(arc.weight));
      edges.push_back(std::move(edge));
    }
    block.set("edges", std::move(edges));
  }

 private:
  std::span<double> row(std::size_t from) {
    return moves_.values.flat().subspan(firsts_[from], firsts_[from + 1] - firsts_[from]);
  }

  void refuse_dead_ends(const Setting& block) const {
    Names stuck;
    for (std::size_t from = 0; from < states().size(); ++from) {
      const bool must_move = !can_end() || (end().given && end().values(0, from) < 1);
      if (must_move && firsts_[from] == firsts_[from + 1]) stuck.push_back(states()[from]);
    }
    if (!stuck.empty())
      block.refuse(cat("no edge leaves these states: ", list_of(stuck),
                       "; give each one, or an `end` of 1"));
  }

  /// With `end: true`, what a state's edges leave over is its end.
  void take_probabilities(const Structure& structure, const Setting& typed_end) {
    moves_.values = Matrix(1, arcs_.size());
    moves_.given = true;
    std::ranges::transform(arcs_, moves_.values.flat().begin(), &Arc::weight);
    for (const Arc& arc : arcs_) moves_.forbidden.push_back(arc.weight == 0);
    if (can_end() && !end().given) {
      std::vector<double> rests;
      for (std::size_t from = 0; from < states().size(); ++from)
        rests.push_back(sum(row(from)) < 1 - 1e-12 ? 1 - sum(row(from)) : 0);
      if (sum(rests) == 0)
        typed_end.refuse(
            "with `end: true`, some state's edges must sum to less than 1: the rest is its end");
      end() =
          Parameter("end", Domain::probability, Shape::over_states, Setting::list(rests), states());
    }
    for (std::size_t from = 0; from < states().size(); ++from) {
      if (row(from).empty()) continue;
      const double factor =
          normaliser(sum(row(from)) + (can_end() ? end().values(0, from) : 0),
                     std::span(structure.typed).subspan(firsts_[from], row(from).size()),
                     cat("what leaves state ", quote(states()[from])));
      for (double& probability : row(from)) probability *= factor;
      if (can_end()) end().values(0, from) *= factor;
    }
  }

  /// Unless they were given, makes each state's probabilities proportional to `weight(arc, its
  /// state's arcs)`.
  template <typename Weight>
  void guess(const Weight& weight) {
    if (moves_.given) return;
    moves_.values = Matrix(1, arcs_.size());
    for (std::size_t from = 0; from < states().size(); ++from) {
      const std::span<double> own = row(from);
      for (std::size_t index = 0; index < own.size(); ++index)
        own[index] = weight(arcs_[firsts_[from] + index], own.size());
      const double factor = moving_mass(from) / sum(own);
      for (double& probability : own) probability *= factor;
    }
  }

  Parameter moves_;  ///< One row, with a column for each arc.
  Pseudocount pseudocount_;
  std::vector<Arc> arcs_;
  std::vector<std::size_t> firsts_;  ///< Each state's first arc.
};

}  // namespace
}  // namespace baum::graph

BAUM_PLUGIN(baum::graph::Graph)
