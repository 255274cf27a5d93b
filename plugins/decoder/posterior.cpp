// The likeliest state at each step, taken one step at a time.

#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

/// Unlike std::max_element, it has no branch to mispredict.
State first_greatest(std::span<const double> values) {
  State chosen = 0;
  double best = values[0];
  for (State state = 1; state < std::ssize(values); ++state) {
    chosen = values[state] > best ? state : chosen;
    best = std::max(best, values[state]);
  }
  return chosen;
}

class LikeliestStates final : public Decoder {
 public:
  static Declaration declaration() {
    return {.name = "posterior",
            .summary =
                "Each step's likeliest state: the fewest wrong steps, but the path as a "
                "whole may be impossible.",
            .example = "posterior"};
  }

  Claim claim() const override { return Claim::likeliest_states; }

  std::vector<Paths> decode(const Problem& problem, const Inference& inference) const override {
    std::vector<Paths> results = blank_paths(problem);
    const bool has_inner_states = !problem.model.transition().outer_states().empty();
    inference.marginals(problem, Marginals::smoothed,
                        [&](std::size_t sequence, std::size_t first, ConstTile piece) {
                          thread_local std::vector<double> folded;
                          thread_local std::vector<State> states;
                          folded.resize(problem.model.states().size());
                          states.resize(piece.rows);
                          State* state = states.data();
                          for (std::size_t step = 0; step < piece.rows; ++step) {
                            std::span<const double> row = piece.row(step);
                            if (has_inner_states) {
                              fold_inner_states(problem.model.transition(), row, folded);
                              row = folded;
                            }
                            *state++ = first_greatest(row);
                          }
                          results[sequence][0].states.write(first, states);
                        });
    return results;
  }
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::LikeliestStates)
