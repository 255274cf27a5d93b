// Forward-backward on probabilities, with a sequence, or a window of a long one, in each vector
// lane. A batch in which underflow might have mattered is redone with a wider range of numbers.

#include <atomic>

#include "baum/base/log.hpp"
#include "baum/base/pool.hpp"
#include "baum/runtime/registry.hpp"
#include "plain_pass.hpp"
#include "wide_pass.hpp"

namespace baum {
namespace {

/// For one lane and so few edges, the wide pass is the quicker, since it makes no call per step.
constexpr std::size_t few_edges = 12;
/// With so few, it also costs less than two more plain passes would.
constexpr std::size_t sparse_edges_per_state = 3;

class Scaled final : public Inference {
 public:
  static Declaration declaration() {
    return {
        .name = "scaled",
        .summary = "Vectorised forward-backward, exact to rounding even where weights underflow.",
        .options = {Cutter::option()},
        .example = "scaled"};
  }

  Scaled(const Options& options, const Context& context)
      : cutter_(options, Recursion::sum_product),
        reference_(context.registry->make<Inference>(Setting::text("log_space"), context)) {}

  std::vector<double> score(const Problem& problem) const override {
    return solve(problem, Reach::forward, {}).log_weights;
  }

  void marginals(const Problem& problem, Marginals kind, const MarginalSink& sink) const override {
    const Reach reach = kind == Marginals::filtered ? Reach::forward : Reach::back;
    require_possible(problem, solve(problem, reach, {kind, &sink}).log_weights);
  }

  Statistics expect(const Problem& problem) const override {
    Solution solution = solve(problem, Reach::counts, {});
    require_possible(problem, solution.log_weights);
    solution.statistics.log_likelihood() = sum(solution.log_weights);
    return std::move(solution.statistics);
  }

  Trellis trellis(const Problem& problem, std::size_t sequence) const override {
    return reference_->trellis(problem, sequence);
  }

 private:
  struct Passes {
    scaled::PlainPass plain;
    scaled::WidePass wide;
  };

  Solution solve(const Problem& problem, Reach reach, const scaled::Task& given) const {
    std::atomic_flag is_said;
    return cutter_.solve(problem, reach,
                         [&](const Batch& batch, std::span<Finding> findings, Statistics* sums) {
                           const scaled::Task task{given.kind, given.sink, sums};
                           passes_.lend([&](Passes& passes) {
                             if (batch.lanes > 1 || !problem.model.has_few_edges(few_edges)) {
                               if (passes.plain.run_while_safe(problem, batch, findings, task))
                                 return;
                               const std::size_t states = problem.model.transition().inner_size();
                               if (!problem.model.has_few_edges(sparse_edges_per_state * states) &&
                                   passes.plain.run_with_bound(problem, batch, findings, task))
                                 return;
                               if (!is_said.test_and_set())
                                 log_detail("redoing some batches in a wider range");
                             }
                             passes.wide.run(problem, batch, findings, task);
                           });
                         });
  }

  Cutter cutter_;
  std::unique_ptr<Inference>
      reference_;  ///< For the recursions in logarithms, which are for study.
  Pool<Passes> passes_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Scaled)
