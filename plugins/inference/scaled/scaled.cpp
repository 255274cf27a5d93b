// Forward-backward on probabilities, with a sequence in each vector lane. A sequence on which
// underflow might have mattered is done again by an inference of wider range.

#include <mutex>

#include "baum/base/log.hpp"
#include "baum/base/pool.hpp"
#include "baum/runtime/registry.hpp"
#include "pass.hpp"

namespace baum {
namespace {

using scaled::Pass;

/// The sequences that a pass could not vouch for.
class Leftovers {
 public:
  void note(const Batch& batch, const Pass& pass) {
    for (std::size_t lane = 0; lane < batch.sequences.size(); ++lane) {
      if (pass.is_exact(lane)) continue;
      const std::scoped_lock lock(mutex_);
      sequences_.push_back(batch.sequences[lane]);
    }
  }

  /// Calls `redo(problem, sequences)` with a problem of just those, if there are any.
  template <typename Redo>
  void redo(const Problem& whole, const Redo& redo) {
    if (sequences_.empty()) return;
    std::ranges::sort(sequences_);
    log_detail(cat("redoing ", count_of(sequences_.size(), "sequence"), " in a wider range"));
    const Dataset data = whole.data.subset(sequences_);
    redo(Problem(whole.model, data, whole.executor), sequences_);
  }

 private:
  std::mutex mutex_;
  std::vector<std::size_t> sequences_;
};

class Scaled final : public Inference {
 public:
  static Declaration declaration() {
    return {
        .name = "scaled",
        .summary = "Vectorised forward-backward, exact to rounding even where weights underflow.",
        .options = {{"fallback", Type::text,
                     "The inference that redoes a sequence whose underflow might have mattered.",
                     Setting::text("log_space")}},
        .example = "scaled"};
  }

  Scaled(const Options& options, const Context& context) {
    const Setting& fallback = options["fallback"];
    if (fallback.as_text() == "scaled") fallback.refuse("scaled cannot be its own fallback");
    fallback_ = context.registry->make<Inference>(fallback, context);
  }

  std::vector<double> score(const Problem& problem) const override {
    std::vector<double> scores(problem.data.size());
    Leftovers leftovers;
    run(problem, Pass::Goal::score, leftovers, [&](const Batch& batch, Pass& pass) {
      for (std::size_t lane = 0; lane < batch.sequences.size(); ++lane) {
        scores[batch.sequences[lane]] = pass.log_likelihood(lane);
      }
    });
    leftovers.redo(problem, [&](const Problem& rest, const std::vector<std::size_t>& sequences) {
      const std::vector<double> redone = fallback_->score(rest);
      for (std::size_t index = 0; index < redone.size(); ++index)
        scores[sequences[index]] = redone[index];
    });
    return scores;
  }

  void marginals(const Problem& problem, Marginals kind, const MarginalSink& sink) const override {
    const Pass::Goal goal = kind == Marginals::filtered ? Pass::Goal::filter : Pass::Goal::smooth;
    Leftovers leftovers;
    run(problem, goal, leftovers, [&](const Batch& /*batch*/, Pass& pass) {
      if (kind == Marginals::smoothed) pass.backward(nullptr);
      pass.emit(sink);
    });
    leftovers.redo(problem, [&](const Problem& rest, const std::vector<std::size_t>& sequences) {
      fallback_->marginals(rest, kind, [&](std::size_t index, std::size_t first, ConstTile piece) {
        sink(sequences[index], first, piece);
      });
    });
  }

  Statistics expect(const Problem& problem) const override {
    Leftovers leftovers;
    Statistics total = sum_statistics(problem, plan_batches(problem, 2),
                                      [&](const Batch& batch, Statistics& sums) {
                                        passes_.lend([&](Pass& pass) {
                                          pass.forward(problem, batch, Pass::Goal::smooth);
                                          pass.backward(&sums);
                                          leftovers.note(batch, pass);
                                        });
                                      });
    leftovers.redo(problem,
                   [&](const Problem& rest, const std::vector<std::size_t>& /*sequences*/) {
                     total.add(fallback_->expect(rest));
                   });
    return total;
  }

  Trellis trellis(const Problem& problem, std::size_t sequence) const override {
    return fallback_->trellis(problem, sequence);
  }

 private:
  template <typename Finish>
  void run(const Problem& problem, Pass::Goal goal, Leftovers& leftovers,
           const Finish& finish) const {
    const std::vector<Batch> batches = plan_batches(problem, goal == Pass::Goal::score ? 0 : 2);
    problem.executor.for_each(batches.size(), [&](std::size_t index) {
      passes_.lend([&](Pass& pass) {
        pass.forward(problem, batches[index], goal);
        finish(batches[index], pass);
        leftovers.note(batches[index], pass);
      });
    });
  }

  std::unique_ptr<Inference> fallback_;
  Pool<Pass> passes_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Scaled)
