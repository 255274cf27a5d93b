// A full matrix of transition probabilities.

#include <array>

#include "baum/base/kernels.hpp"
#include "baum/base/lazy.hpp"
#include "baum/base/lookup.hpp"
#include "baum/runtime/plugin.hpp"
#include "trace_back.hpp"

namespace baum {
namespace {

constexpr std::size_t most_states = 20'000;

/// With fewer states, one lane's product is quicker value by value.
bool is_lone_column(const ConstTile& in) { return in.columns == 1 && in.rows >= 4; }

const Context& within_limit(const Context& context) {
  const std::size_t states = context.states.size();
  if (states > most_states) {
    throw InputError(
        cat("a dense transition takes at most ", most_states, " states, not ", states));
  }
  require_memory(48.0 * static_cast<double>(states * states),
                 cat("a dense transition over ", states, " states"));
  return context;
}

class Dense final : public Copyable<Dense, Transition> {
 public:
  static Declaration declaration() {
    return {
        .name = "dense",
        .summary = "Any state may follow any other, with a probability for each pair.",
        .options = {{"probabilities", Type::table,
                     "Row = from-state, column = to-state. A zero stays zero."},
                    Pseudocount::option()},
        .example = "{type: dense, probabilities: [[0.9, 0.1], [0.3, 0.7]]}",
    };
  }

  Dense(const Options& options, const Context& context)
      : Copyable(within_limit(context)),
        moves_("probabilities", can_end() ? Domain::probability : Domain::distribution,
               Shape::state_by_state, options["probabilities"], states()),
        pseudocount_(options) {
    if (!can_end() || !moves_.given) return;
    if (end().given) {
      normalise_with_end(options["probabilities"], context.end);
    } else {
      end_with_the_remainder(options["probabilities"]);
    }
  }

  std::vector<Parameter*> parameters() override {
    std::vector<Parameter*> all = Transition::parameters();
    all.push_back(&moves_);
    return all;
  }

  std::size_t free_parameters() const override {
    if (!can_end()) return Transition::free_parameters();
    if (moves_.frozen) return start().free_count();  // the rows fix the end as well
    std::size_t total = start().free_count();
    for (std::size_t from = 0; from < size(); ++from) {
      std::size_t entries = learns_end(from) ? 1 : 0;
      for (std::size_t to = 0; to < size(); ++to) entries += moves_.allows(from, to) ? 1 : 0;
      total += std::max<std::size_t>(entries, 1) - 1;
    }
    return total;
  }

  void adapt(std::span<const ColumnSummary> columns) override {
    Transition::adapt(columns);
    if (can_end()) end().default_to(std::vector(size(), initial_end), states());
    if (moves_.given) return;
    const std::vector<double> even(size(), 1);
    moves_.default_to(even, states());
    for (std::size_t from = 0; from < size(); ++from) guess_row(from, even);
  }

  void initialise(double stay, Random& random) override {
    if (moves_.given || size() == 1) return;
    std::vector<double> row(size());
    for (std::size_t from = 0; from < size(); ++from) {
      for (double& weight : row) weight = 0.5 + random.uniform();
      row[from] = 0;
      row[from] = sum(row) * stay / (1 - stay);
      guess_row(from, row);
    }
  }

  bool treats_states_alike() const override { return true; }

  void refresh() override {
    into_ = transposed(moves_.values.tile());
    logs_.reset();
  }

  void successors(State from, const Block& /*covariates*/,
                  std::vector<Edge>& edges) const override {
    const std::span<const double> row = moves_.values.row(from);
    for (State to = 0; to < std::ssize(row); ++to) {
      if (row[to] > 0) edges.push_back({to, row[to]});
    }
  }

  void forward(const ConstTile& in, const Block& /*covariates*/, const Tile& out) const override {
    is_lone_column(in) ? multiply_column(moves_.values.tile(), in, out)
                       : multiply(into_.tile(), in, out);
  }

  void backward(const ConstTile& in, const Block& /*covariates*/, const Tile& out) const override {
    is_lone_column(in) ? multiply_column(into_.tile(), in, out)
                       : multiply(moves_.values.tile(), in, out);
  }

  void max_forward(const ConstTile& in, const Block& /*covariates*/,
                   const Tile& out) const override {
    const Logs& own = logs();
    is_lone_column(in) ? max_plus_column(own.from.tile(), in, out)
                       : max_plus(own.into.rows(), in, out);
  }

  void best_predecessors(const ConstTile& in, const Block& /*covariates*/,
                         std::span<State> states) const override {
    const Lookup& into = logs().into;
    if (in.columns == 1)
      return dense::best_predecessors(in, {into.rows().row(states[0]).data(), in.rows, 1, 1},
                                      states);
    thread_local Scratch<double> scratch;
    const Tile log_weights = scratch.flat_tile(in.rows, in.columns);
    into.fill(states, log_weights);
    dense::best_predecessors(in, log_weights, states);
  }

  std::size_t statistics_size() const override { return size() * size(); }

  void count(State from, State to, double weight, const Block& /*covariates*/,
             std::span<double> statistics) const override {
    statistics[from * size() + to] += weight;
  }

  void accumulate(const ConstTile& before, const ConstTile& after, const Block& /*covariates*/,
                  std::span<double> statistics) const override {
    add_weighted_inner_products(before, after, moves_.values.tile(), as_tile(statistics, size()));
  }

  void update(TransitionCounts counts, Update& update) override {
    const double pseudocount = pseudocount_.in(update);
    start().estimate(0, counts.start, pseudocount);
    if (moves_.frozen) return;
    const ConstTile moves = as_tile(counts.moves, size());
    for (std::size_t from = 0; from < size(); ++from) {
      double mass = moving_mass(from);
      if (learns_end(from)) {
        double moved = 0;
        for (std::size_t to = 0; to < size(); ++to) {
          if (moves_.allows(from, to)) moved += moves(from, to) + pseudocount;
        }
        const double ended = counts.end[from] + pseudocount;
        if (moved + ended < negligible_weight) continue;
        end().values(0, from) = ended / (moved + ended);
        mass = moved / (moved + ended);
      }
      moves_.estimate(from, moves.row(from), pseudocount, mass);
    }
  }

  double log_prior() const override {
    double total = 0;
    for (const Parameter* table : view_parameters())
      total += table->log_prior(pseudocount_.under_em());
    return total;
  }

 private:
  struct Logs {
    Matrix from;
    Lookup into;
  };

  std::size_t size() const { return states().size(); }

  const Logs& logs() const {
    return logs_.get([this] {
      Matrix from = logarithms(moves_.values);
      return Logs{from, Lookup(transposed(from.tile()))};
    });
  }

  void guess_row(std::size_t from, std::span<const double> weights) {
    const double scale = moving_mass(from) / sum(weights);
    for (std::size_t to = 0; to < size(); ++to) moves_.values(from, to) = scale * weights[to];
  }

  void normalise_with_end(const Setting& typed_moves, const Setting& typed_end) {
    for (std::size_t from = 0; from < size(); ++from) {
      const std::span<double> row = moves_.values.row(from);
      const double factor = normaliser(
          sum(row) + end().values(0, from),
          std::array{&typed_row(typed_moves, states(), from),
                     &typed_row(typed_end, states(), from)},
          cat("the row of probabilities for state ", quote(states()[from]), ", with its end,"));
      for (double& probability : row) probability *= factor;
      end().values(0, from) *= factor;
    }
  }

  void end_with_the_remainder(const Setting& typed_moves) {
    Setting remainders = Setting::list().placed(typed_moves.position());
    for (std::size_t from = 0; from < size(); ++from) {
      const double remainder = 1 - sum(moves_.values.row(from));
      remainders.push_back(Setting::number(remainder > 1e-12 ? remainder : 0));
    }
    end() = Parameter("end", Domain::probability, Shape::over_states, remainders, states());
    if (sum(end().values.flat()) == 0) {
      typed_moves.refuse("with `end: true`, some row must sum to less than 1: the rest is its end");
    }
    normalise_with_end(typed_moves, remainders);
  }

  Parameter moves_;
  Pseudocount pseudocount_;
  Matrix into_;  ///< Row = to-state.
  Lazy<Logs> logs_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Dense)
