// Forward-backward on probabilities, with a sequence, or a window of a long one, in each vector
// lane. A sequence on which underflow might have mattered is redone by an inference of wider range.

#include <mutex>

#include "baum/base/log.hpp"
#include "baum/base/pool.hpp"
#include "baum/runtime/registry.hpp"
#include "pass.hpp"

namespace baum {
namespace {

using scaled::Pass;
using scaled::SeamRecord;
using Indices = std::vector<std::size_t>;

/// Passes over some sequences of a problem, with a note of those that they could not vouch for.
class Sweep {
 public:
  Sweep(const Pool<Pass>& passes, const Problem& problem, Pass::Goal goal, Indices sequences,
        SeamRecord* seams)
      : passes_(passes),
        problem_(problem),
        goal_(goal),
        seams_(seams),
        batches_(plan_batches(problem, goal == Pass::Goal::score ? 0 : 2, std::move(sequences))) {}

  /// Calls `finish(pass)` after each batch's forward pass.
  void for_each(const std::function<void(Pass&)>& finish) {
    problem_.executor.for_each(batches_.size(),
                               [&](std::size_t index) { run(batches_[index], finish); });
  }

  /// By sequence of the problem. Only those of this sweep are set.
  std::vector<double> scores() {
    std::vector<double> all(problem_.data.size());
    for_each([&](Pass& pass) {
      for (std::size_t lane = 0; lane < pass.used(); ++lane)
        all[pass.sequence(lane)] = pass.log_likelihood(lane);
    });
    return all;
  }

  Statistics statistics() {
    return sum_statistics(problem_, batches_, [&](const Batch& batch, Statistics& sums) {
      run(batch, [&](Pass& pass) { pass.backward(&sums); });
    });
  }

  Indices leftovers() {
    std::ranges::sort(leftovers_);
    return leftovers_;
  }

 private:
  void run(const Batch& batch, const std::function<void(Pass&)>& finish) {
    passes_.lend([&](Pass& pass) {
      pass.forward(problem_, batch, goal_, seams_);
      finish(pass);
      const std::scoped_lock lock(mutex_);
      for (std::size_t lane = 0; lane < pass.used(); ++lane) {
        if (!pass.is_exact(lane)) leftovers_.push_back(pass.sequence(lane));
      }
    });
  }

  const Pool<Pass>& passes_;
  const Problem& problem_;
  Pass::Goal goal_;
  SeamRecord* seams_;
  std::vector<Batch> batches_;
  std::mutex mutex_;
  Indices leftovers_;
};

/// One operation, in each of the three ways that a sequence may be done.
struct Task {
  Pass::Goal goal;
  /// Each call replaces the last. If no cut holds, `whole` then gets every sequence.
  std::function<void(Sweep&, const Cut&)> in_windows;
  std::function<void(Sweep&, const Indices&)> whole;
  std::function<void(const Problem&, const Indices&)> in_wider_range;
};

class Scaled final : public Inference {
 public:
  static Declaration declaration() {
    return {
        .name = "scaled",
        .summary = "Vectorised forward-backward, exact to rounding even where weights underflow.",
        .options = {{"fallback", Type::text,
                     "The inference that redoes a sequence whose underflow might have mattered.",
                     Setting::text("log_space")},
                    Cutter::option()},
        .example = "scaled"};
  }

  Scaled(const Options& options, const Context& context)
      : cutter_(options, Recursion::sum_product) {
    const Setting& fallback = options["fallback"];
    if (fallback.as_text() == "scaled") fallback.refuse("scaled cannot be its own fallback");
    fallback_ = context.registry->make<Inference>(fallback, context);
  }

  std::vector<double> score(const Problem& problem) const override {
    std::vector<double> scores(problem.data.size());
    const auto in_windows = [&](Sweep& sweep, const Cut& cut) {
      const std::vector<double> parts = sweep.scores();
      for (std::size_t index = 0; index < parts.size(); ++index) {
        double& total = scores[cut.windows[index].sequence];
        total = parts[index] + (cut.windows[index].is_first ? 0 : total);
      }
    };
    const auto whole = [&](Sweep& sweep, const Indices& sequences) {
      const std::vector<double> found = sweep.scores();
      for (const std::size_t sequence : sequences) scores[sequence] = found[sequence];
    };
    const auto in_wider_range = [&](const Problem& rest, const Indices& sequences) {
      const std::vector<double> found = fallback_->score(rest);
      for (std::size_t index = 0; index < found.size(); ++index)
        scores[sequences[index]] = found[index];
    };
    solve(problem, {Pass::Goal::score, in_windows, whole, in_wider_range});
    return scores;
  }

  void marginals(const Problem& problem, Marginals kind, const MarginalSink& sink) const override {
    const auto emit = [&](Sweep& sweep, const auto& /*which*/) {
      sweep.for_each([&](Pass& pass) {
        if (kind == Marginals::smoothed) pass.backward(nullptr);
        pass.emit(sink);
      });
    };
    const auto in_wider_range = [&](const Problem& rest, const Indices& sequences) {
      fallback_->marginals(rest, kind, [&](std::size_t index, std::size_t first, ConstTile piece) {
        sink(sequences[index], first, piece);
      });
    };
    solve(problem, {kind == Marginals::filtered ? Pass::Goal::filter : Pass::Goal::smooth, emit,
                    emit, in_wider_range});
  }

  Statistics expect(const Problem& problem) const override {
    std::optional<Statistics> total;
    const auto in_windows = [&](Sweep& sweep, const Cut& /*cut*/) { total = sweep.statistics(); };
    const auto whole = [&](Sweep& sweep, const Indices& sequences) {
      if (sequences.size() == problem.data.size()) {  // so no cut held
        total = sweep.statistics();
      } else if (!sequences.empty()) {
        total->add(sweep.statistics());
      }
    };
    const auto in_wider_range = [&](const Problem& rest, const Indices& /*sequences*/) {
      total->add(fallback_->expect(rest));
    };
    solve(problem, {Pass::Goal::smooth, in_windows, whole, in_wider_range});
    return std::move(*total);
  }

  Trellis trellis(const Problem& problem, std::size_t sequence) const override {
    return fallback_->trellis(problem, sequence);
  }

 private:
  void solve(const Problem& problem, const Task& task) const {
    const bool goes_back = task.goal == Pass::Goal::smooth;
    const Indices uncut = cutter_.solve_long(problem, goes_back, [&](const Cut& cut) {
      const Problem windows(problem.model, cut.data, problem.executor);
      SeamRecord seams(cut, problem.model.transition().inner_size());
      Sweep sweep(passes_, windows, task.goal, cut.data.indices(), &seams);
      task.in_windows(sweep, cut);
      if (!sweep.leftovers().empty()) return Seams::hopeless;
      return seams.holds(goes_back) ? Seams::hold : Seams::differ;
    });
    Sweep sweep(passes_, problem, task.goal, uncut, nullptr);
    task.whole(sweep, uncut);

    const Indices leftovers = sweep.leftovers();
    if (leftovers.empty()) return;
    log_detail(cat("redoing ", count_of(leftovers.size(), "sequence"), " in a wider range"));
    const Dataset rest = problem.data.subset(leftovers);
    task.in_wider_range({problem.model, rest, problem.executor}, leftovers);
  }

  Cutter cutter_;
  std::unique_ptr<Inference> fallback_;
  Pool<Pass> passes_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Scaled)
