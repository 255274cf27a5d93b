// A full matrix of transition probabilities.

#include <array>

#include "baum/base/kernels.hpp"
#include "baum/base/lazy.hpp"
#include "baum/base/lookup.hpp"
#include "baum/model/move_table.hpp"
#include "baum/runtime/plugin.hpp"
#include "trace_back.hpp"

namespace baum {
namespace {

constexpr std::size_t most_states = 20'000;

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

class Dense final : public Copyable<Dense, Transition>, public Conjugate {
 public:
  static Declaration declaration() {
    return {
        .name = "dense",
        .summary = "Any state may follow any other, with a probability for each pair.",
        .options = {{"probabilities", Type::table,
                     "Row = from-state, column = to-state. A zero stays zero."},
                    Pseudocount::option(),
                    Pseudocount::stickiness_option()},
        .example = "{type: dense, probabilities: [[0.9, 0.1], [0.3, 0.7]]}",
    };
  }

  Dense(const Options& options, const Context& context)
      : Copyable(within_limit(context)), moves_(*this, options, context.end) {}

  std::vector<Parameter*> parameters() override {
    std::vector<Parameter*> all = Transition::parameters();
    all.push_back(&moves_.parameter());
    return all;
  }

  std::size_t free_parameters() const override { return moves_.free_parameters(*this); }

  void adapt(std::span<const ColumnSummary> columns) override {
    Transition::adapt(columns);
    moves_.guess(*this, [](std::size_t /*from*/, std::size_t /*cell*/) { return 1.0; });
  }

  void initialise(double stay, Random& random) override { moves_.guess(*this, stay, random); }

  bool treats_states_alike() const override { return true; }

  void refresh() override {
    into_ = transposed(matrix().tile());
    logs_.reset();
  }

  void successors(State from, const Block& /*covariates*/,
                  std::vector<Edge>& edges) const override {
    const std::span<const double> row = matrix().row(from);
    for (State to = 0; to < std::ssize(row); ++to) {
      if (row[to] > 0) edges.push_back({to, row[to]});
    }
  }

  void forward(const ConstTile& in, const Block& /*covariates*/, const Tile& out) const override {
    is_lone_column(in) ? multiply_column(matrix().tile(), in, out)
                       : multiply(into_.tile(), in, out);
  }

  void backward(const ConstTile& in, const Block& /*covariates*/, const Tile& out) const override {
    is_lone_column(in) ? multiply_column(into_.tile(), in, out)
                       : multiply(matrix().tile(), in, out);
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
    add_weighted_inner_products(before, after, matrix().tile(), as_tile(statistics, size()));
  }

  void update(TransitionCounts counts, Update& update) override {
    moves_.update(*this, counts, update);
  }
  double log_prior() const override { return moves_.log_prior(*this); }
  void check_prior(const Component& user) const override {
    moves_.pseudocount().require_proper(user);
  }

 private:
  struct Logs {
    Matrix from;
    Lookup into;
  };

  std::size_t size() const { return states().size(); }
  const Matrix& matrix() const { return moves_.parameter().values; }

  const Logs& logs() const {
    return logs_.get([this] {
      Matrix from = logarithms(matrix());
      return Logs{from, Lookup(transposed(from.tile()))};
    });
  }

  MoveTable moves_;
  Matrix into_;  ///< Row = to-state.
  Lazy<Logs> logs_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Dense)
