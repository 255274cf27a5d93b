// The likeliest state at each step, taken one step at a time.

#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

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
    inference.marginals(
        problem, Marginals::smoothed,
        [&](std::size_t sequence, std::size_t first, ConstTile piece) {
          thread_local std::vector<double> marginals;
          marginals.resize(problem.model.states().size());
          for (std::size_t step = 0; step < piece.rows; ++step) {
            fold_inner_states(problem.model.transition(), piece.row(step), marginals);
            results[sequence][0].states.set(
                first + step,
                static_cast<State>(std::ranges::max_element(marginals) - marginals.begin()));
          }
        });
    return results;
  }
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::LikeliestStates)
