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

  /// What proved a batch exact, from the cheapest up.
  enum class Ground : std::uint8_t { at_once, bound, wide_range };

  static Ground run(Passes& passes, const Problem& problem, const Batch& batch,
                    std::span<Finding> findings, const scaled::Task& task) {
    const Model& model = problem.model;
    const bool starts_wide = batch.lanes == 1 && model.has_few_edges(few_edges);
    if (!starts_wide) {
      if (passes.plain.run_while_safe(problem, batch, findings, task)) return Ground::at_once;
      if (!model.has_few_edges(sparse_edges_per_state * model.transition().inner_size()) &&
          passes.plain.run_with_bound(problem, batch, findings, task))
        return Ground::bound;
    }
    passes.wide.run(problem, batch, findings, task);
    return starts_wide ? Ground::at_once : Ground::wide_range;
  }

  Solution solve(const Problem& problem, Reach reach, const scaled::Task& task) const {
    std::atomic<std::size_t> bounded = 0;
    std::atomic<std::size_t> widened = 0;
    const auto work = [&](const Batch& batch, std::span<Finding> findings, Statistics* sums) {
      passes_.lend([&](Passes& passes) {
        const Ground ground = run(passes, problem, batch, findings, {task.kind, task.sink, sums});
        if (ground != Ground::at_once) ++(ground == Ground::bound ? bounded : widened);
      });
    };
    Solution solution = cutter_.solve(problem, reach, work);
    if (bounded > 0) log_detail(cat("batches redone, bounding their underflow: ", bounded.load()));
    if (widened > 0) log_detail(cat("batches redone in a wider range: ", widened.load()));
    return solution;
  }

  Cutter cutter_;
  std::unique_ptr<Inference>
      reference_;  ///< For the recursions in logarithms, which are for study.
  Pool<Passes> passes_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Scaled)
