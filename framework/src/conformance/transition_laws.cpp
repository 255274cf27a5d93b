#include <cmath>
#include <map>

#include "conformance/law.hpp"

namespace baum::conformance {
namespace {

constexpr std::size_t rows_drawn = 64;

/// The example's transition, with random covariates.
class Bench {
 public:
  explicit Bench(const Subject& subject) : transition(make_part<Transition>(subject)) {
    for (ColumnSpec spec : transition->covariates()) {
      if (spec.kind == ColumnKind::symbol && !spec.symbols)
        spec.symbols = std::make_shared<const Vocabulary>(numbered(2));
      Column& column = columns.emplace_back(Column{spec});
      for (std::size_t row = 0; row < rows_drawn; ++row) {
        const double value = any_value(spec, random);
        column.is_symbolic() ? column.symbols.push_back(static_cast<Symbol>(value))
                             : column.reals.push_back(value);
      }
    }
    const Dataset data({.covariates = columns}, std::vector{rows_drawn});
    transition->adapt(data.summarise(data.covariates()));
    transition->refresh();
    blocks.open(columns, data.sequences());
    drawn = blocks.all();
  }

  State size() const { return static_cast<State>(transition->inner_size()); }
  Block covariates(std::size_t first, std::size_t count = 1) const {
    return drawn.slice(first, count);
  }

  std::vector<Edge> edges(const Transition& of, State from, std::size_t row) const {
    std::vector<Edge> found;
    of.successors(from, covariates(row), found);
    for (const Edge& edge : found) {
      if (edge.to < 0 || edge.to >= size())
        broken(cat("an edge leads to inner state ", edge.to, ", of ", size()));
    }
    return found;
  }

  /// Calls `visit(from, edge, row, uses)` for the example's edges, with a fixed, uneven number of
  /// uses.
  template <typename Visit>
  void for_each_use(const Visit& visit) const {
    Random uses(3);
    for (State from = 0; from < size(); ++from) {
      for (std::size_t row = 0; row < rows_drawn; ++row) {
        for (const Edge& edge : edges(*transition, from, row))
          visit(from, edge, row, uses.uniform() * (1 + edge.to % 3));
      }
    }
  }

  void update(Transition& of) const {
    std::vector<double> start = transition->start_weights();
    for (double& weight : start) weight = weight > 0 ? 10 : 0;
    std::vector<double> end(size());
    std::vector<double> moves(of.statistics_size());
    for_each_use([&](State from, const Edge& edge, std::size_t row, double uses) {
      of.count(from, edge.to, uses, covariates(row), moves);
    });
    Update report;
    of.update({start, end, moves}, report);
    of.refresh();
  }

  /// The log-likelihood of the uses that `update` counts.
  double objective(const Transition& of) const {
    double total = of.log_prior();
    const std::vector<double> given = transition->start_weights();
    const std::vector<double> start = of.start_weights();
    for (State state = 0; state < size(); ++state)
      total += given[state] > 0 ? 10 * std::log(start[state]) : 0;
    for_each_use([&](State from, const Edge& edge, std::size_t row, double uses) {
      const std::vector<Edge> now = edges(of, from, row);
      const auto same = std::ranges::find(now, edge.to, &Edge::to);
      total += uses * (same == now.end() ? log_zero : std::log(same->weight));
    });
    return total;
  }

  void expect_distributions(const Transition& of) const {
    const std::vector<double> start = of.start_weights();
    if (std::ssize(start) != size() || std::ssize(of.end_weights()) != size()) {
      broken(cat("start_weights and end_weights need a value for each of the ", size(),
                 " inner states"));
    }
    expect_equal(sum(start), 1, "the sum of start_weights");
    for (State from = 0; from < size(); ++from) {
      if (of.outer(from) < 0 || of.outer(from) >= static_cast<State>(of.states().size())) {
        broken(cat("outer_states maps ", from, " to ", of.outer(from), ", which is not a state"));
      }
      for (std::size_t row = 0; row < rows_drawn; ++row) {
        double total = 0;
        for (const Edge& edge : edges(of, from, row)) {
          if (!(edge.weight > 0))
            broken(cat("an edge has weight ", edge.weight, "; list only those above 0"));
          total += edge.weight;
        }
        expect_equal(total, 1, cat("the sum of the weights that leave inner state ", from));
      }
    }
  }

  Random random{2};
  std::unique_ptr<Transition> transition;
  std::vector<Column> columns;
  Blocks blocks;
  Block drawn;
};

void weights_are_distributions(const Subject& subject) {
  const Bench bench(subject);
  bench.expect_distributions(*bench.transition);
}

void products_agree_with_edges(const Subject& subject) {
  Bench bench(subject);
  const Transition& own = *bench.transition;
  for (const std::size_t lanes : {1, 3, 8, 32}) {
    GuardedTile input(bench.size(), lanes);
    const Tile in = input.tile();
    Matrix other(bench.size(), lanes);
    for (State state = 0; state < bench.size(); ++state) {
      for (double& value : in.row(state)) value = bench.random.uniform();
      for (double& value : other.row(state)) value = bench.random.uniform();
    }
    const Block covariates = bench.covariates(5, lanes);
    Matrix expected(bench.size(), lanes);
    const auto compare = [&](const char* name, auto product) {
      GuardedTile out(bench.size(), lanes);
      (own.*product)(in, covariates, out.tile());
      expect_equal(out.written(name).flat(), expected.flat(),
                   cat(name, " on ", count_of(lanes, "lane"), ", against the edges"));
    };
    own.Transition::forward(in, covariates, expected.tile());
    compare("forward", &Transition::forward);
    own.Transition::backward(in, covariates, expected.tile());
    compare("backward", &Transition::backward);
    own.Transition::max_forward(in, covariates, expected.tile());
    compare("max_forward", &Transition::max_forward);

    std::vector<State> chosen;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      chosen.push_back(
          bench.edges(own, static_cast<State>(bench.random.below(bench.size())), 5 + lane)
              .at(0)
              .to);
    }
    std::vector<State> by_edges = chosen;
    own.best_predecessors(in, covariates, chosen);
    own.Transition::best_predecessors(in, covariates, by_edges);
    if (chosen != by_edges) broken("best_predecessors differs from what the edges give");

    std::vector<double> counts(own.statistics_size(), 1);
    std::vector<double> counted = counts;
    own.accumulate(in, other.tile(), covariates, counts);
    own.Transition::accumulate(in, other.tile(), covariates, counted);
    expect_equal(counts, counted, "accumulate, against `count` on each edge");
  }
}

void each_path_has_one_inner_path(const Subject& subject) {
  const Bench bench(subject);
  const Transition& transition = *bench.transition;
  const std::vector<double> start = transition.start_weights();
  std::map<std::vector<State>, std::vector<State>>
      reached;  // last inner states, by the user's path
  for (State inner = 0; inner < bench.size(); ++inner) {
    if (start.at(inner) > 0) reached[{transition.outer(inner)}].push_back(inner);
  }
  for (std::size_t step = 1; step < 12 && reached.size() < 20'000; ++step) {
    decltype(reached) next;
    for (const auto& [path, inners] : reached) {
      if (inners.size() > 1) {
        Names states;
        for (const State state : path) states.push_back(std::to_string(state));
        broken(cat("the path ", list_of(states), " has ", inners.size(),
                   " inner paths, so decoding would be wrong; an inner state may record the past, "
                   "never the future"));
      }
      for (const Edge& edge : bench.edges(transition, inners[0], step)) {
        std::vector<State> longer = path;
        longer.push_back(transition.outer(edge.to));
        next[longer].push_back(edge.to);
      }
    }
    reached = std::move(next);
  }
}

void updates_ascend(const Subject& subject) {
  const Bench bench(subject);
  const std::unique_ptr<Transition> learner = bench.transition->clone();
  const double first = bench.objective(*learner);
  double objective = first;
  for (int step = 0; step < 10; ++step) {
    const double before = objective;
    bench.update(*learner);
    bench.expect_distributions(*learner);
    objective = bench.objective(*learner);
    if (!(objective >= before - 1e-7)) {
      broken(cat("an update took the log-likelihood of its counts from ", significant(before, 10),
                 " down to ", significant(objective, 10)));
    }
  }
  if (learner->free_parameters() > 0 && objective < first + 1e-6) broken("updates change nothing");
  expect_frozen_held<Transition>(*bench.transition, [&](Transition& copy) { bench.update(copy); });
}

void saving_and_copying_are_exact(const Subject& subject) {
  const Bench bench(subject);
  const double before = bench.objective(*bench.transition);
  const std::unique_ptr<Transition> copy = bench.transition->clone();
  bench.update(*copy);
  expect_equal(bench.objective(*bench.transition), before, "the weights after a clone was updated",
               0);
  expect_equal(bench.objective(*reloaded(subject, *copy)), bench.objective(*copy),
               "the weights after a save and a load", 0);
}

}  // namespace

const std::vector<Law>& transition_laws() {
  static const std::vector<Law> laws = {
      {"the start, and the edges from each state, are distributions", weights_are_distributions},
      {"the products agree with the edges", products_agree_with_edges},
      {"each path has one inner path", each_path_has_one_inner_path},
      {"an update never lowers its objective, and honours frozen parameters", updates_ascend},
      {"save, load and clone are exact", saving_and_copying_are_exact},
  };
  return laws;
}

}  // namespace baum::conformance
