// P(j | i, x) is proportional to exp(intercept(i, j) + sum over c of slope(c, i, j) * x(c)).

#include "baum/runtime/plugin.hpp"
#include "learner.hpp"
#include "softmax.hpp"

namespace baum::logistic {
namespace {

class Logistic final : public Copyable<Logistic, Transition> {
 public:
  static Declaration declaration() {
    return {
        .name = "logistic",
        .summary =
            "The log odds of each move, against staying, are linear in the covariates of the step "
            "entered.",
        .options = {{"columns", Type::names, "The covariates."},
                    {"intercepts", Type::table,
                     "Row = from-state, column = to-state. Training leaves the diagonal alone."},
                    {"slopes", Type::block,
                     "A map from each covariate to a matrix like `intercepts`, or a list of them."},
                    Pseudocount::option()},
        .example =
            "{type: logistic, columns: [x], intercepts: [[0, -2], [-1, 0]], slopes: {x: [[0, 1.5], "
            "[-0.5, 0]]}}"};
  }

  Logistic(const Options& options, const Context& context)
      : Copyable(context),
        names_(options["columns"].as_names()),
        learner_(size(), names_.size()),
        pseudocount_(options) {
    if (names_.empty())
      options.values().refuse("a logistic transition needs its covariates, as in columns: [x]");
    require_memory(64.0 * std::pow(size() * features(), 2) * static_cast<double>(size()),
                   cat("a logistic transition over ", size(), " states"));
    const Setting& slopes = options["slopes"];
    if (!slopes.is_null() && slopes.items().size() != names_.size())
      slopes.refuse(cat("slopes needs a matrix for each of these columns: ", list_of(names_)));
    tables_.emplace_back("intercepts", Domain::real, Shape::state_by_state, options["intercepts"],
                         states());
    for (const std::string& name : names_) {
      if (slopes.is_map() && !slopes.contains(name))
        slopes.refuse(cat("slopes has no matrix for ", quote(name)));
      tables_.emplace_back("slopes." + name, Domain::real, Shape::state_by_state,
                           slopes.is_list() ? slopes.items()[tables_.size() - 1] : slopes[name],
                           states());
    }
  }

  std::vector<ColumnSpec> covariates() const override {
    std::vector<ColumnSpec> specs;
    for (const std::string& name : names_)
      specs.push_back({.name = name, .gaps = Gaps::at_first_step});
    return specs;
  }

  std::vector<Parameter*> parameters() override {
    std::vector<Parameter*> all = Transition::parameters();
    for (Parameter& table : tables_) all.push_back(&table);
    return all;
  }

  std::size_t free_parameters() const override {
    if (is_frozen()) return start().free_count();  // that fixes the end as well
    return Transition::free_parameters() -
           size() * std::ranges::count(tables_, false, &Parameter::frozen);
  }
  bool treats_states_alike() const override { return true; }

  void adapt(std::span<const ColumnSummary> columns) override {
    Transition::adapt(columns);
    for (Parameter& table : tables_) table.default_to(std::vector<double>(size()), states());
    learner_.adapt(columns);
  }

  void initialise(double stay, Random& random) override {
    if (tables_[0].given) return;
    for (std::size_t from = 0; from < size(); ++from) {
      for (std::size_t to = 0; to < size(); ++to) {
        if (to != from)
          tables_[0].values(from, to) = std::log((1 - stay) * (0.5 + random.uniform()) /
                                                 (stay * static_cast<double>(size() - 1)));
      }
    }
  }

  void keep(Snapshot& snapshot) override { snapshot.keep(learner_); }

  void refresh() override { coefficients_ = learner_.refresh(tables_); }

  void successors(State from, const Block& covariates, std::vector<Edge>& edges) const override {
    const ConstTile own = probabilities(features_of(covariates), from, 1);
    for (State to = 0; to < std::ssize(states()) && moving_mass(from) > 0; ++to)
      edges.push_back({to, own(to, 0) * moving_mass(from)});
  }

  void forward(const ConstTile& in, const Block& covariates, const Tile& out) const override {
    out.fill(0);
    for_each_move(weights(covariates), [&](std::size_t from, std::size_t to, const double* weight) {
      for (std::size_t lane = 0; lane < in.columns; ++lane)
        out(to, lane) += in(from, lane) * weight[lane];
    });
  }

  void backward(const ConstTile& in, const Block& covariates, const Tile& out) const override {
    out.fill(0);
    for_each_move(weights(covariates), [&](std::size_t from, std::size_t to, const double* weight) {
      for (std::size_t lane = 0; lane < in.columns; ++lane)
        out(from, lane) += in(to, lane) * weight[lane];
    });
  }

  void max_forward(const ConstTile& in, const Block& covariates, const Tile& out) const override {
    out.fill(log_zero);
    for_each_move(log_weights(covariates),
                  [&](std::size_t from, std::size_t to, const double* log_weight) {
                    for (std::size_t lane = 0; lane < in.columns; ++lane) {
                      const double score = in(from, lane) + log_weight[lane];
                      out(to, lane) = score > out(to, lane) ? score : out(to, lane);
                    }
                  });
  }

  void best_predecessors(const ConstTile& in, const Block& covariates,
                         std::span<State> states) const override {
    const ConstTile logs = log_weights(covariates);
    for (std::size_t lane = 0; lane < states.size(); ++lane) {
      const double* const into = &logs(states[lane], lane);
      double best = log_zero;
      for (std::size_t from = 0; from < size(); ++from) {
        const double score = in(from, lane) + into[from * in.columns];
        states[lane] = score > best ? static_cast<State>(from) : states[lane];
        best = std::max(best, score);
      }
    }
  }

  std::size_t statistics_size() const override { return learner_.statistics_size(); }

  void count(State from, State to, double weight, const Block& covariates,
             std::span<double> statistics) const override {
    thread_local Scratch<double> scratch;
    const Tile uses = scratch.flat_tile(size(), 1);
    uses.fill(0);
    uses(to, 0) = weight;
    add_at(from, uses, features_of(covariates), statistics);
  }

  void accumulate(const ConstTile& before, const ConstTile& after, const Block& covariates,
                  std::span<double> statistics) const override {
    thread_local Scratch<double> scratch;
    const Learner::Features features = learner_.expand(features_of(covariates));
    const Tile uses = scratch.tile(size(), before.columns);
    for (std::size_t from = 0; from < size(); ++from) {
      const ConstTile own = probabilities(features.plain, from, 1);
      const double mass = moving_mass(from);
      for (std::size_t to = 0; to < size(); ++to) {
        for (std::size_t n = 0; n < uses.columns; ++n)
          uses(to, n) = before(from, n) * own(to, n) * mass * after(to, n);
      }
      learner_.add(from, uses, own, features, statistics);
    }
  }

  void update(TransitionCounts counts, Update& update) override {
    const double pseudocount = pseudocount_.in(update);
    pseudocount_.estimate(start(), 0, counts.start, update);
    if (is_frozen()) return;
    // A pseudocount is a move of each kind at the covariates' medians.
    std::vector<double> prior(statistics_size());
    for (std::size_t from = 0; from < size(); ++from) {
      add_at(from, Matrix(size(), 1, pseudocount).tile(), learner_.centre().tile(), prior);
      const double moved = learner_.update(from, counts.moves, prior, tables_, update);
      estimate_end(from, {moved, counts.end[from]}, {0, pseudocount}, update);
    }
  }

  double log_prior() const override {
    const double pseudocount = pseudocount_.under_em();
    if (pseudocount == 0) return 0;
    double total = 0;
    for_each_move(weights_at(learner_.centre().tile()),
                  [&](std::size_t /*from*/, std::size_t /*to*/, const double* weight) {
                    total += *weight > 0 ? std::log(*weight) : 0;
                  });
    return pseudocount * total + start().log_prior(pseudocount) + end().log_prior(pseudocount);
  }

  void save(Setting& block) const override {
    Transition::save(block);
    Setting slopes = Setting::map();
    for (const std::string& name : names_) {
      slopes.append(name, block["slopes." + name]);
      block.erase("slopes." + name);
    }
    block.set("slopes", std::move(slopes));
  }

 private:
  std::size_t size() const { return states().size(); }
  bool is_frozen() const { return std::ranges::all_of(tables_, &Parameter::frozen); }
  std::size_t features() const { return 1 + names_.size(); }

  /// 1, and each covariate. Valid until the next call.
  ConstTile features_of(const Block& covariates) const {
    thread_local Scratch<double> scratch;
    const Tile table = scratch.tile(features(), covariates.size());
    table.band(0, 1).fill(1);
    for (std::size_t column = 0; column < names_.size(); ++column) {
      // A first step may lack a value. No move enters it, but an idle lane may repeat it.
      std::ranges::transform(covariates.reals(column), &table(1 + column, 0),
                             [](double x) { return std::isnan(x) ? 0 : x; });
    }
    return table;
  }

  /// Valid until the next call.
  Tile probabilities(ConstTile features, std::size_t first, std::size_t count) const {
    thread_local Scratch<double> scratch;
    return softmax(coefficients_, size(), features, first, count, scratch);
  }

  Tile weights_at(ConstTile features) const {
    const Tile table = probabilities(features, 0, size());
    if (!can_end()) return table;
    for_each_move(table, [&](std::size_t from, std::size_t /*to*/, double* weight) {
      for (double& value : std::span(weight, features.columns)) value *= moving_mass(from);
    });
    return table;
  }

  Tile weights(const Block& covariates) const { return weights_at(features_of(covariates)); }

  ConstTile log_weights(const Block& covariates) const {
    const Tile table = weights(covariates);
    take_logarithms({table.data, 1, table.rows * table.columns, 0});
    return table;
  }

  template <typename Value, typename Visit>
  void for_each_move(TileOf<Value> table, const Visit& visit) const {
    const std::size_t lanes = table.columns / table.rows;
    for (std::size_t to = 0; to < table.rows; ++to) {
      for (std::size_t from = 0; from < table.rows; ++from)
        visit(from, to, &table(to, from * lanes));
    }
  }

  void add_at(std::size_t from, ConstTile uses, ConstTile features,
              std::span<double> statistics) const {
    learner_.add(from, uses, probabilities(features, from, 1), learner_.expand(features),
                 statistics);
  }

  Names names_;
  Learner learner_;
  Pseudocount pseudocount_;
  Tables tables_;
  Matrix coefficients_;
};

}  // namespace
}  // namespace baum::logistic

BAUM_PLUGIN(baum::logistic::Logistic)
