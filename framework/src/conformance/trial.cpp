#include "conformance/trial.hpp"

namespace baum::conformance {
namespace {

constexpr std::size_t sequences = 41;

/// Inner state 2s + 1 is state s when it has stayed. The covariate, or else a stay, raises the
/// chance of staying.
class Remembering final : public Copyable<Remembering, Transition> {
 public:
  using Copyable::Copyable;

  std::vector<ColumnSpec> covariates() const override { return {{"gate"}}; }
  std::span<const State> outer_states() const override { return outer_; }
  std::vector<double> start_weights() const override { return {0.5, 0, 0.3, 0, 0.2, 0}; }
  void successors(State from, const Block& covariates, std::vector<Edge>& edges) const override {
    const double stay = covariates.reals(0)[0] > 0 ? 0.9 : from % 2 == 1 ? 0.5 : 0.1;
    for (State to = 0; to < State{Trial::states}; ++to) {
      edges.push_back(to == from / 2 ? Edge{2 * to + 1, stay} : Edge{2 * to, (1 - stay) / 2});
    }
  }
  std::size_t statistics_size() const override { return 2 * outer_.size(); }
  void count(State from, State /*to*/, double weight, const Block& covariates,
             std::span<double> statistics) const override {
    statistics[2 * from + (covariates.reals(0)[0] > 0 ? 1 : 0)] += weight;
  }
  void update(TransitionCounts /*counts*/, Update& /*update*/) override {}  // it is never trained

 private:
  std::vector<State> outer_ = {0, 0, 1, 1, 2, 2};
};

Model random_model(const Subject& subject, const Trial::Recipe& recipe, Random& random) {
  constexpr std::size_t states = Trial::states;
  Setting moves = Setting::list();
  std::vector<double> end;
  for (std::size_t from = 0; from < states; ++from) {
    std::vector<double> row;
    for (std::size_t to = 0; to < states; ++to)
      row.push_back(recipe.has_zeros && to < from ? 0 : 0.1 + random.uniform());
    end.push_back(recipe.can_end ? 0.05 + 0.6 * random.uniform() : 0);
    const double scale = (1 - end.back()) / sum(row);
    for (double& move : row) move *= scale;
    moves.push_back(Setting::list(row));
  }
  Setting dense = Subject::parse("type: dense");
  dense.set("probabilities", moves);
  const Context context{{States(states), Subject::parse("[0.5, 0.3, 0.2]"),
                         recipe.can_end ? Setting::list(end) : Setting()}};
  const double gap = recipe.separation;
  return {recipe.has_memory ? std::make_unique<Remembering>(context)
                            : subject.registry.make<Transition>(dense, context),
          subject.make<Emission>(cat("{type: gaussian, variances: [1, 1.5, 0.7], means: [0, ", gap,
                                     ", ", 2 * gap, "]}"),
                                 context)};
}

Dataset random_data(const Model& model, const Trial::Recipe& recipe, Random& random) {
  return collect(model.request(recipe.is_labelled), [&](Collector& collector) {
    collector.declare({}, {"x"});
    for (std::size_t sequence = 0; sequence < sequences; ++sequence) {
      collector.begin_sequence();
      std::size_t state = 0;
      for (std::size_t left = 1 + random.below(recipe.longest); left > 0; --left) {
        state = std::max(random.below(Trial::states),
                         recipe.is_labelled && recipe.has_zeros ? state : 0);
        collector.put_number(
            0, recipe.separation * static_cast<double>(state) + 0.5 + 0.6 * random.normal());
        if (recipe.has_memory) collector.put_number(1, random.normal());
        collector.put_label(model.states()[state]);
        collector.end_step();
      }
    }
    if (recipe.is_impossible) {
      collector.put_number(0, 1e200);  // too far out for any double to hold its log density
      collector.end_step();
    }
  });
}

}  // namespace

Trial::Trial(const Subject& subject, const Recipe& recipe, Random& random)
    : model(random_model(subject, recipe, random)),
      data(random_data(model, recipe, random)),
      executor(subject.make<Executor>("threads")) {}

}  // namespace baum::conformance
