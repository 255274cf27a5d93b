#include "alignment.hpp"

#include "baum/base/matching.hpp"

namespace baum::gibbs {

Alignment::Alignment(const Problem& problem, const std::vector<Paths>& paths)
    : is_labelled_(problem.model.states().size()) {
  for (const Column& labels : problem.data.labels()) {
    for (const State label : labels.symbols) {
      if (label != missing_symbol) is_labelled_[label] = 1;
    }
  }
  problem.executor.sum_over_processes(is_labelled_);

  constexpr std::size_t places_per_state = 1024;
  const std::size_t stride =
      problem.data.steps() / (places_per_state * problem.model.states().size()) | 1;
  for (std::size_t sequence = 0, step = 0; sequence < paths.size(); ++sequence) {
    const Symbols& path = paths[sequence].front().states;
    for (; step < path.size(); step += stride) places_.push_back({sequence, step, path[step]});
    step -= path.size();
  }
}

std::vector<double> Alignment::aligned(const Problem& problem,
                                       const std::vector<Paths>& paths) const {
  const std::size_t states = problem.model.states().size();
  Matrix agreement(states, states);
  for (const Place& place : places_)
    agreement(place.state, paths[place.sequence].front().states[place.step]) += 1;
  problem.executor.sum_over_processes(agreement.flat());
  const double all = sum(agreement.flat());
  for (std::size_t state = 0; state < states; ++state) {
    // The small part is there so that a tie changes nothing.
    agreement(state, state) += all * is_labelled_[state] + 0.5 / static_cast<double>(states);
  }

  return problem.model.reordered_values(best_matching(agreement.tile()));
}

}  // namespace baum::gibbs
