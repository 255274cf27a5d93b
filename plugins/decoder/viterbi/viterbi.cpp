// The likeliest path, with a sequence, or a window of a long one, in each vector lane.

#include "baum/base/pool.hpp"
#include "baum/runtime/plugin.hpp"
#include "search.hpp"

namespace baum {
namespace {

/// For so few lanes and edges, going edge by edge is quicker than a call per step.
constexpr std::size_t few_lanes = 4;
constexpr std::size_t few_edges = 36;

class Viterbi final : public Decoder {
 public:
  static Declaration declaration() {
    return {.name = "viterbi",
            .summary = "The likeliest path as a whole.",
            .options = {Cutter::option()},
            .example = "viterbi"};
  }

  explicit Viterbi(const Options& options) : cutter_(options, Recursion::max_product) {}

  Claim claim() const override { return Claim::likeliest_paths; }

  std::vector<Paths> decode(const Problem& problem, const Inference& /*inference*/) const override {
    const Model& model = problem.model;
    const std::size_t states = model.transition().inner_size();
    const bool is_sparse = states >= 16 && model.has_few_edges(states * states / 8);
    std::vector<Paths> results = blank_paths(problem);
    const auto search = [&](const Batch& batch, std::span<Finding> findings, Statistics* /*none*/) {
      const bool by_edges =
          is_sparse || (batch.windows.size() <= few_lanes && model.has_few_edges(few_edges));
      searches_.lend([&](viterbi::Search& own) {
        own.run(problem, batch, findings, by_edges ? &model.edges() : nullptr, results);
      });
    };
    const std::vector<double> best = cutter_.solve(problem, Reach::back, search).log_weights;
    require_possible(problem, best);
    for (std::size_t sequence = 0; sequence < best.size(); ++sequence)
      results[sequence][0].log_probability = best[sequence];
    return results;
  }

 private:
  Cutter cutter_;
  Pool<viterbi::Search> searches_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Viterbi)
