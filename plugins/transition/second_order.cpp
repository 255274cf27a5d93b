// The next state depends on the last two. Inner state before * K + now remembers both, and a
// `before` of K stands for the start of a sequence.

#include "baum/base/lazy.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

class SecondOrder final : public Copyable<SecondOrder, PairTransition>, public Conjugate {
 public:
  static Declaration declaration() {
    return {
        .name = "second_order",
        .summary = "The next state depends on the last two.",
        .options = {{"probabilities", Type::table,
                     "A matrix for each state: entry [i][j][k] is for k after i and then j."},
                    {"first_moves", Type::table,
                     "The matrix for a sequence's first move, which has only one state behind it."},
                    {"smoothing", Type::number,
                     "How many counts of the first-order estimate a row gets for each successor "
                     "that it has seen. Unset: 0 under EM, and 1 under supervised.",
                     Setting(), 0, 1e15},
                    Pseudocount::option(),
                    Pseudocount::stickiness_option()},
        .example =
            "{type: second_order, first_moves: [[0.7, 0.3], [0.4, 0.6]], probabilities: [[[0.6, "
            "0.4], [0.1, 0.9]], [[0.8, 0.2], [0.5, 0.5]]]}"};
  }

  SecondOrder(const Options& options, const Context& context)
      : Copyable(context),
        moves_("probabilities", domain(), Shape::matrix_by_state, options["probabilities"],
               states()),
        first_moves_("first_moves", domain(), Shape::state_by_state, options["first_moves"],
                     states()),
        pseudocount_(options) {
    if (!options["smoothing"].is_null()) smoothing_ = options["smoothing"].as_number();
    if (can_end()) normalise_with_end(options, context.end);
  }

  bool treats_states_alike() const override { return true; }

  std::vector<Parameter*> parameters() override {
    std::vector<Parameter*> all = Transition::parameters();
    all.insert(all.end(), {&first_moves_, &moves_});
    return all;
  }

  std::size_t free_parameters() const override {
    std::size_t total = start().free_count();
    for (std::size_t inner = 0; inner < inner_size(); ++inner) {
      if (!table_of(inner).frozen) total += std::max<std::size_t>(allowed_moves(inner), 1) - 1;
      if (inner < size() && moves_are_free() && learns_end(inner)) ++total;
    }
    return total;
  }

  double log_prior() const override {
    const double pseudocount = pseudocount_.under_em();
    double total = start().log_prior(pseudocount) + end().log_prior(pseudocount);
    if (smoothing_ > 0) return total;
    for (std::size_t inner = 0; inner < inner_size(); ++inner) {
      if (!table_of(inner).frozen)
        total += pseudocount_.log_prior_of_stay(row(inner)[inner % size()]);
    }
    return total + moves_.log_prior(pseudocount) + first_moves_.log_prior(pseudocount);
  }

  void check_prior(const Component& user) const override {
    pseudocount_.require_proper(user);
    if (smoothing_ > 0)
      settings()["smoothing"].refuse(cat(user.type(),
                                         " needs a conjugate prior, which `smoothing` ",
                                         "is not; give a pseudocount instead"));
  }

  void adapt(std::span<const ColumnSummary> columns) override {
    Transition::adapt(columns);
    moves_.default_to(std::vector<double>(size() * size()), states());
    first_moves_.default_to(std::vector<double>(size()), states());
    guess(Matrix(size(), size(), 1));
  }

  void initialise(double stay, Random& random) override {
    Matrix weights(size(), size());
    for (std::size_t now = 0; now < size(); ++now) {
      for (double& weight : weights.row(now)) weight = (1 - stay) * (0.5 + random.uniform());
      weights(now, now) = stay * static_cast<double>(std::max<std::size_t>(size() - 1, 1));
    }
    guess(weights);
  }

  void refresh() override {
    weights_ = {Matrix(inner_size(), size()), Matrix(size() * size(), size() + 1)};
    for (std::size_t inner = 0; inner < inner_size(); ++inner)
      std::ranges::copy(row(inner), weights_.leaving.row(place_of(inner)).begin());
    for (std::size_t now = 0; now < size(); ++now)
      transpose(band(weights_.leaving, now), weights_.entering.tile().band(now * size(), size()));
    logs_.reset();
  }

  void successors(State from, const Block& /*covariates*/,
                  std::vector<Edge>& edges) const override {
    for (auto to = static_cast<State>(from % size() * size()); const double weight : row(from)) {
      if (weight > 0) edges.push_back({to, weight});
      ++to;
    }
  }

  // For each present state, the step is one small matrix product.
  void forward(const ConstTile& in, const Block& /*covariates*/, const Tile& out) const override {
    advance(weights_, is_lone_column(in) ? multiply_column : multiply, in, out, 0);
  }

  void max_forward(const ConstTile& in, const Block& /*covariates*/,
                   const Tile& out) const override {
    advance(logs(), is_lone_column(in) ? max_plus_column : max_plus, in, out, log_zero);
  }

  void backward(const ConstTile& in, const Block& /*covariates*/, const Tile& out) const override {
    for (std::size_t now = 0; now < size(); ++now) {
      const ConstTile next = in.band(now * size(), size());
      is_lone_column(in) ? multiply_column(band(weights_.entering, now), next, rows_in(out, now))
                         : multiply(band(weights_.leaving, now), next, rows_in(out, now));
    }
  }

  void best_predecessors(const ConstTile& in, const Block& /*covariates*/,
                         std::span<State> states) const override {
    for (std::size_t lane = 0; lane < states.size(); ++lane) {
      const std::size_t now = states[lane] / size();
      if (now == size()) continue;
      const std::span<const double> log_weights = logs().entering.row(states[lane]);
      double best = log_zero;
      for (std::size_t before = 0; before <= size(); ++before) {
        const double score = in(before * size() + now, lane) + log_weights[before];
        states[lane] = score > best ? static_cast<State>(before * size() + now) : states[lane];
        best = std::max(best, score);
      }
    }
  }

  // Laid out as `Weights::leaving` is.
  std::size_t statistics_size() const override { return inner_size() * size(); }

  void count(State from, State to, double weight, const Block& /*covariates*/,
             std::span<double> statistics) const override {
    statistics[place_of(from) * size() + to % size()] += weight;
  }

  void accumulate(const ConstTile& before, const ConstTile& after, const Block& /*covariates*/,
                  std::span<double> statistics) const override {
    for (std::size_t now = 0; now < size(); ++now) {
      add_weighted_inner_products(
          rows_in(before, now), after.band(now * size(), size()), band(weights_.leaving, now),
          as_tile(statistics, inner_size()).band(now * (size() + 1), size() + 1));
    }
  }

  void update(TransitionCounts counts, Update& update) override {
    const double smoothing = smoothing_.value_or(update.default_pseudocount > 0 ? 1 : 0);
    update.may_fall |= smoothing > 0;
    pseudocount_.estimate(start(), 0, by_outer_state(counts.start), update);
    const std::vector<double> ends = by_outer_state(counts.end);
    const double pseudocount = pseudocount_.in(update, size());
    for (std::size_t now = 0; now < size(); ++now) {
      const ConstTile uses =
          as_tile(counts.moves, inner_size()).band(now * (size() + 1), size() + 1);
      // Smoothed rows get their priors through the first-order estimate.
      std::vector<double> pooled(size(), smoothing > 0 ? pseudocount + update.least_count : 0);
      if (smoothing > 0) pooled[now] += pseudocount_.stickiness();
      add_rows(uses, pooled.data());
      double added = 0;
      for (std::size_t inner = now; inner < inner_size() && smoothing == 0; inner += size())
        added += pseudocount_.total(table_of(inner), {cell_of(inner), 1, now}, size(), update);
      const double mass = moves_are_free() ? estimate_end(now, {sum(pooled), ends[now]},
                                                          {added, pseudocount}, update)
                                           : moving_mass(now);
      for (std::size_t before = 0; before <= size(); ++before) {
        const std::size_t inner = before * size() + now;
        smoothing > 0
            ? table_of(inner).estimate_cells(
                  cell_of(inner), interpolated(uses.row(before), pooled, smoothing), 0, mass)
            : pseudocount_.estimate(table_of(inner), {cell_of(inner), mass, now}, uses.row(before),
                                    update);
      }
    }
  }

 private:
  /// Each has a band of rows for each present state.
  struct Weights {
    Matrix leaving;   ///< Row = the state before, column = the next.
    Matrix entering;  ///< The reverse.
  };

  Domain domain() const { return can_end() ? Domain::probability : Domain::distribution; }
  /// If not, the rows fix the end as well.
  bool moves_are_free() const { return !moves_.frozen && !first_moves_.frozen; }
  std::size_t place_of(std::size_t inner) const {
    return inner % size() * (size() + 1) + inner / size();
  }
  std::size_t cell_of(std::size_t inner) const { return inner % (size() * size()) * size(); }
  Parameter& table_of(std::size_t inner) { return inner < size() * size() ? moves_ : first_moves_; }
  const Parameter& table_of(std::size_t inner) const {
    return inner < size() * size() ? moves_ : first_moves_;
  }
  std::span<const double> row(std::size_t inner) const {
    return table_of(inner).values.flat().subspan(cell_of(inner), size());
  }
  ConstTile band(const Matrix& table, std::size_t now) const {
    return table.tile().band(now * (table.rows() / size()), table.rows() / size());
  }

  /// The rows of the inner states whose present state is `now`.
  template <typename Value>
  TileOf<Value> rows_in(const TileOf<Value>& table, std::size_t now) const {
    return {&table(now, 0), size() + 1, table.columns, size() * table.stride};
  }

  std::size_t allowed_moves(std::size_t inner) const {
    return table_of(inner).allowed_cells(cell_of(inner), size());
  }

  const Weights& logs() const {
    return logs_.get(
        [this] { return Weights{logarithms(weights_.leaving), logarithms(weights_.entering)}; });
  }

  void advance(const Weights& weights, decltype(&multiply) product, const ConstTile& in,
               const Tile& out, double zero) const {
    for (std::size_t now = 0; now < size(); ++now)
      product(band(is_lone_column(in) ? weights.leaving : weights.entering, now), rows_in(in, now),
              out.band(now * size(), size()));
    out.band(size() * size(), size()).fill(zero);
  }

  /// Rows that were not given start as those of a first-order chain.
  void guess(const Matrix& weights) {
    for (std::size_t inner = 0; inner < inner_size(); ++inner) {
      const std::span<const double> own = weights.row(inner % size());
      const double factor = moving_mass(inner % size()) / sum(own);
      if (Parameter& table = table_of(inner); !table.given)
        std::ranges::transform(own, &table.values.flat()[cell_of(inner)],
                               [&](double weight) { return weight * factor; });
    }
  }

  void normalise_with_end(const Options& options, const Setting& typed_end) {
    for (std::size_t inner = 0; inner < inner_size(); ++inner) {
      Parameter& table = table_of(inner);
      if (!table.given) continue;
      if (!end().given)
        typed_end.refuse("with given moves, a second-order chain needs `end` as a list");
      const double mass = moving_mass(inner % size());
      const double total = sum(row(inner));
      // The end is shared among rows, so the row alone makes up any rounding.
      const double factor = normaliser(total + 1 - mass, std::array{&options[table.name]},
                                       cat("a row of ", table.name, " for state ",
                                           quote(states()[inner % size()]), ", with its end,"));
      for (double& probability : table.values.flat().subspan(cell_of(inner), size()))
        probability *= factor == 1 || total == 0 ? 1 : mass / total;
    }
  }

  Parameter moves_;
  Parameter first_moves_;
  Pseudocount pseudocount_;
  std::optional<double> smoothing_;
  Weights weights_;
  Lazy<Weights> logs_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::SecondOrder)
