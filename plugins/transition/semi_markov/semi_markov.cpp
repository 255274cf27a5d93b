// Stays of any distribution. Inner state `state * ages + age` counts a stay's age upwards, and ends
// it with that age's hazard.

#include "baum/model/move_table.hpp"
#include "baum/model/sparse_transition.hpp"
#include "baum/runtime/plugin.hpp"
#include "durations.hpp"

namespace baum::semi_markov {
namespace {

class SemiMarkov final : public Copyable<SemiMarkov, SparseTransition> {
 public:
  static Declaration declaration() {
    Schema options = {
        {"probabilities", Type::table,
         "Where a stay leads when it ends: row = from-state, with 0 on the diagonal."},
        Pseudocount::option()};
    const Schema own = Durations::options();
    options.insert(options.begin() + 1, own.begin(), own.end());
    return {.name = "semi_markov",
            .summary =
                "Each state has its own distribution of stays. The first begins at step 0, and the "
                "last may run past the end.",
            .options = options,
            .example =
                "{type: semi_markov, probabilities: [[0, 1], [1, 0]], durations: [[0.1, 0.3, 0.6], "
                "[0.5, 0.5]]}"};
  }

  SemiMarkov(const Options& options, const Context& context)
      : Copyable(context), moves_(*this, options, context.end), durations_(options, states()) {
    if (size() < 2) throw InputError("a semi-Markov chain needs at least 2 states");
    Parameter& table = moves_.parameter();
    lay_out_ages();
    table.forbidden.resize(size() * size());
    for (std::size_t state = 0; state < size(); ++state) {
      if (table.given && table.values(state, state) > 0)
        options["probabilities"].refuse(cat("a stay cannot lead to its own state, as that of ",
                                            quote(states()[state]),
                                            " does; `durations` says how long it lasts"));
      table.forbidden[state * size() + state] = true;
    }
    // Two states that never end can only take turns.
    if (size() == 2 && !can_end())
      moves_.guess(*this, [](std::size_t /*from*/, std::size_t /*cell*/) { return 1.0; });
  }

  std::span<const State> outer_states() const override { return outer_; }
  bool treats_states_alike() const override { return true; }

  std::vector<double> start_weights() const override {
    std::vector<double> weights(outer_.size());
    for (std::size_t state = 0; state < size(); ++state)
      weights[state * ages()] = start().values(0, state);
    return weights;
  }

  /// A sequence that ends by stopping does so at the end of a stay.
  std::vector<double> end_weights() const override {
    std::vector<double> weights = Transition::end_weights();
    for (std::size_t inner = 0; inner < weights.size() && can_end(); ++inner)
      weights[inner] *= endings_[inner];
    return weights;
  }

  std::vector<Parameter*> parameters() override {
    std::vector<Parameter*> all = Transition::parameters();
    all.push_back(&moves_.parameter());
    std::ranges::copy(durations_.parameters(), std::back_inserter(all));
    return all;
  }

  std::size_t free_parameters() const override {
    std::size_t total = moves_.free_parameters(*this);
    for (const Parameter* table : view_parameters())
      total += table->shape == Shape::by_state ? table->free_count() : 0;
    return total;
  }

  double log_prior() const override {
    return moves_.log_prior(*this) + durations_.log_prior(moves_.pseudocount().under_em());
  }

  void adapt(std::span<const ColumnSummary> columns) override {
    Transition::adapt(columns);
    moves_.guess(*this, [](std::size_t /*from*/, std::size_t /*cell*/) { return 1.0; });
    durations_.guess(5);
  }

  void initialise(double stay, Random& random) override {
    moves_.guess(
        *this, [&](std::size_t /*from*/, std::size_t /*cell*/) { return 0.5 + random.uniform(); });
    durations_.start_roughly(1 / (1 - stay));
    lay_out_ages();
  }

  bool grow(std::size_t longest_sequence) override {
    if (!durations_.grow(longest_sequence)) return false;
    lay_out_ages();
    return true;
  }

  void refresh() override {
    std::vector<Arc> arcs;
    endings_.clear();
    for (std::size_t state = 0; state < size(); ++state) {
      const Ages hazards = durations_.hazards(state);
      endings_.insert(endings_.end(), hazards.ending.begin(), hazards.ending.end());
      for_each_arc(state, [&](std::size_t age, std::size_t next) {
        const bool lasts = next == state;
        arcs.push_back(
            {static_cast<State>(state * ages() + age),
             static_cast<State>(next * ages() + (lasts ? std::min(age + 1, ages() - 1) : 0)),
             lasts ? hazards.lasting[age]
                   : hazards.ending[age] * moves_.parameter().values(state, next)});
      });
    }
    set_arcs(arcs);
  }

  void update(TransitionCounts counts, Update& update) override {
    Matrix between(size(), size());
    const double* uses = counts.moves.data();
    for (std::size_t state = 0; state < size(); ++state) {
      Ages seen{std::vector<double>(ages()), std::vector<double>(ages())};
      if (can_end())
        std::ranges::copy(counts.end.subspan(state * ages(), ages()), seen.ending.begin());
      for_each_arc(state, [&](std::size_t age, std::size_t next) {
        (next == state ? seen.lasting : seen.ending)[age] += *uses;
        between(state, next) += next == state ? 0 : *uses;
        ++uses;
      });
      durations_.estimate(state, std::move(seen),
                          std::max(moves_.pseudocount().in(update), update.least_count));
    }
    std::vector<double> starts = by_outer_state(counts.start);
    std::vector<double> ends = by_outer_state(counts.end);
    moves_.update(*this, {starts, ends, between.flat()}, update);
  }

  void save(Setting& block) const override {
    Transition::save(block);
    durations_.save(block);
  }

 private:
  std::size_t size() const { return states().size(); }
  std::size_t ages() const { return durations_.ages(); }

  void lay_out_ages() {
    require_memory(200.0 * static_cast<double>(size() * size()) * static_cast<double>(ages()),
                   cat("a semi-Markov chain of ", size(), " states and ", ages(), " ages"));
    outer_.clear();
    for (State state = 0; state < std::ssize(states()); ++state)
      outer_.insert(outer_.end(), ages(), state);
  }

  /// Calls `visit(age, next)` in the order of the arcs. A `next` that is `state` continues the
  /// stay.
  template <typename Visit>
  void for_each_arc(std::size_t state, const Visit& visit) const {
    for (std::size_t age = 0; age < ages(); ++age) {
      for (std::size_t next = 0; next < size(); ++next) {
        if (next == state || moves_.parameter().allows(state, next)) visit(age, next);
      }
    }
  }

  MoveTable moves_;
  Durations durations_;
  std::vector<State> outer_;
  std::vector<double> endings_;  ///< The hazard of each inner state.
};

}  // namespace
}  // namespace baum::semi_markov

BAUM_PLUGIN(baum::semi_markov::SemiMarkov)
