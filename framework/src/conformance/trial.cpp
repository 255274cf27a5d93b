#include "conformance/trial.hpp"

namespace baum::conformance {
namespace {

constexpr std::size_t sequences = 41;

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
  return {subject.registry.make<Transition>(dense, context),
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
        collector.put_label(model.states()[state]);
        collector.end_step();
      }
    }
  });
}

}  // namespace

Trial::Trial(const Subject& subject, const Recipe& recipe, Random& random)
    : model(random_model(subject, recipe, random)),
      data(random_data(model, recipe, random)),
      executor(subject.make<Executor>("threads")) {}

}  // namespace baum::conformance
