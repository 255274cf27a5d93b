// P(j | i, x) is proportional to exp(intercept(i, j) + sum over c of slope(c, i, j) * x(c)).

#include <numeric>

#include "baum/base/linear.hpp"
#include "baum/model/moments.hpp"
#include "baum/runtime/plugin.hpp"
#include "softmax.hpp"
#include "softmax_fit.hpp"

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
        fit_(size(), features()),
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
    centres_.resize(names_.size());
    trials_.resize(size());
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
    centres_ = for_each_column(columns, std::mem_fn(&ColumnSummary::median));
    least_ = most_ = {1};
    for (const ColumnSummary& column : columns) {
      starting_variance(column);  // refuses what is too large
      least_.push_back(column.least - column.median);
      most_.push_back(column.most - column.median);
    }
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

  void refresh() override {
    coefficients_ = coefficients_at(0);
    tried_.clear();
    if (std::ranges::all_of(trials_, &Matrix::empty)) return;
    for (const double multiple : SoftmaxFit::multiples) tried_.push_back(coefficients_at(multiple));
  }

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

  std::size_t statistics_size() const override { return size() * fit_.statistics_size(); }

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
    thread_local Scratch<double> for_uses;
    thread_local Scratch<double> for_products;
    const ConstTile features = features_of(covariates);
    const ConstTile centred = less_centres(features);
    const ConstTile products = fit_.products_of(centred, for_products);
    const Tile uses = for_uses.tile(size(), before.columns);
    for (std::size_t from = 0; from < size(); ++from) {
      const ConstTile own = probabilities(features, from, 1);
      const double mass = moving_mass(from);
      for (std::size_t to = 0; to < size(); ++to) {
        for (std::size_t n = 0; n < uses.columns; ++n)
          uses(to, n) = before(from, n) * own(to, n) * mass * after(to, n);
      }
      fit_.add(from, uses, own, centred, products, as_tile(statistics, size()).row(from));
      add_trials(from, uses, own, features, statistics);
    }
  }

  void update(TransitionCounts counts, Update& update) override {
    const double pseudocount = pseudocount_.in(update);
    start().estimate(0, counts.start, pseudocount);
    if (is_frozen()) return;
    std::vector<bool> is_free;
    for (const Parameter& table : tables_) is_free.push_back(!table.frozen);
    const Matrix directions = free_directions(is_free, centres_);
    // A pseudocount is a move of each kind at the covariates' medians. It must not stay in the
    // statistics.
    std::vector<double> prior(statistics_size());
    for (std::size_t from = 0; from < size(); ++from) {
      const std::span<double> own = as_tile(counts.moves, size()).row(from);
      const std::span<double> added = as_tile(std::span(prior), size()).row(from);
      add_at(from, Matrix(size(), 1, pseudocount).tile(), at_centre().tile(), prior);
      std::ranges::transform(own, added, own.begin(), std::plus());
      estimate_end(from, own[0], counts.end[from] + pseudocount);
      if (own[0] >= negligible_weight) {
        SoftmaxFit::Step step =
            fit_.climb(from, own, trials_[from], directions.tile(), least_, most_);
        move(from, step.changes);
        update.is_gradual |= step.gain > 1e-13;
        update.unfinished |= !step.trial.empty() && (trials_[from].empty() || step.gain > 1e-6);
        trials_[from] = std::move(step.trial);
      }
      std::ranges::transform(own, added, own.begin(), std::minus());
      std::ranges::fill(own.last(SoftmaxFit::multiples.size()), 0);
    }
  }

  double log_prior() const override {
    const double pseudocount = pseudocount_.under_em();
    if (pseudocount == 0) return 0;
    double total = 0;
    for_each_move(weights_at(at_centre().tile()),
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

  Matrix at_centre() const {
    Matrix features(this->features(), 1);
    features(0, 0) = 1;
    std::ranges::copy(centres_, &features(1, 0));
    return features;
  }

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

  /// For the statistics, whose products must keep their digits. Valid until the next call.
  ConstTile less_centres(ConstTile features) const {
    thread_local Scratch<double> scratch;
    const Tile table = scratch.tile(features.rows, features.columns);
    for (std::size_t row = 0; row < table.rows; ++row) {
      std::ranges::transform(
          features.row(row), &table(row, 0),
          [centre = row == 0 ? 0 : centres_[row - 1]](double x) { return x - centre; });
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
    thread_local Scratch<double> scratch;
    const ConstTile centred = less_centres(features);
    const ConstTile own = probabilities(features, from, 1);
    fit_.add(from, uses, own, centred, fit_.products_of(centred, scratch),
             as_tile(statistics, size()).row(from));
    add_trials(from, uses, own, features, statistics);
  }

  void add_trials(std::size_t from, ConstTile uses, ConstTile own, ConstTile features,
                  std::span<double> statistics) const {
    thread_local Scratch<double> scratch;
    const std::span<double> gains =
        as_tile(statistics, size()).row(from).last(SoftmaxFit::multiples.size());
    for (std::size_t index = 0; index < gains.size() && !trials_[from].empty(); ++index) {
      const Tile tried = softmax(tried_[index], size(), features, from, 1, scratch);
      for (std::size_t to = 0; to < size(); ++to) {
        std::ranges::transform(tried.row(to), own.row(to), &tried(to, 0), std::divides());
        take_logarithms(tried.band(to, 1));
        add_inner_products(tried.band(to, 1), uses.band(to, 1),
                           as_tile(gains.subspan(index, 1), 1));
      }
    }
  }

  /// How a change to the coefficient of a centred feature changes that of the plain one.
  double plain_change(std::span<const double> centred, std::size_t feature) const {
    if (tables_[feature].frozen) return 0;
    return centred[feature] - (feature > 0 ? 0
                                           : std::inner_product(centres_.begin(), centres_.end(),
                                                                centred.begin() + 1, 0.0));
  }

  /// With that multiple of the steps that are on trial.
  Matrix coefficients_at(double multiple) const {
    Matrix table(size() * size(), features());
    for (std::size_t cell = 0; cell < table.rows(); ++cell) {
      const Matrix& trial = trials_[cell % size()];
      for (std::size_t feature = 0; feature < features(); ++feature) {
        table(cell, feature) =
            tables_[feature].values(cell % size(), cell / size()) +
            (trial.empty() ? 0 : multiple * plain_change(trial.row(cell / size()), feature));
      }
    }
    return table;
  }

  void move(std::size_t from, const Matrix& changes) {
    for (std::size_t to = 0; to < size(); ++to) {
      for (std::size_t feature = 0; feature < features(); ++feature)
        tables_[feature].values(from, to) += plain_change(changes.row(to), feature);
    }
  }

  Names names_;
  SoftmaxFit fit_;
  Pseudocount pseudocount_;
  std::vector<Parameter> tables_;  ///< The intercepts, then each covariate's slopes.
  std::vector<double> centres_;
  std::vector<double> least_;  ///< Of each feature in the training data.
  std::vector<double> most_;
  Matrix coefficients_;         ///< Row `to * states + from`, over the features.
  std::vector<Matrix> trials_;  ///< By from-state.
  std::vector<Matrix> tried_;   ///< The coefficients at each multiple of them.
};

}  // namespace
}  // namespace baum::logistic

BAUM_PLUGIN(baum::logistic::Logistic)
