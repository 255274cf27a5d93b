// The likeliest path, with a sequence, or a window of a long one, in each vector lane.

#include "baum/base/pool.hpp"
#include "baum/runtime/plugin.hpp"
#include "search.hpp"

namespace baum {
namespace {

using viterbi::Found;

/// Joins the windows of each sequence into `results`.
///
/// Where the scores at a seam agree, the later window's are true. The last window's path is then
/// the best, and each earlier one's is too, back from a step at which it meets the path that
/// follows.
Seams join(const Cut& cut, std::vector<Found>& parts, std::vector<Paths>& results) {
  if (std::ranges::any_of(parts,
                          [](const Found& part) { return part.impossible_step.has_value(); }))
    return Seams::hopeless;
  for (std::size_t index = parts.size(); index-- > 0;) {
    const Window& window = cut.windows[index];
    const Found& part = parts[index];
    const std::size_t first = window.offset + window.core_first;
    if (window.is_last)
      results[window.sequence] = {{std::vector<State>(first + part.states.size()), 0.0}};
    Path& path = results[window.sequence][0];

    std::size_t kept = window.core_end - window.core_first;
    if (!window.is_last) {
      if (!differ_by_a_constant(part.scores_at_end, parts[index + 1].scores_at_first))
        return Seams::differ;
      while (kept < part.states.size() && part.states[kept] != path.states[first + kept]) ++kept;
      if (kept == part.states.size()) return Seams::differ;
    }
    std::copy_n(part.states.begin(), kept,
                path.states.begin() + static_cast<std::ptrdiff_t>(first));
    path.log_probability = path.log_probability.value_or(0) + part.log_gain;
  }
  return Seams::hold;
}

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
    std::vector<Paths> results(problem.data.size());
    const std::vector<std::size_t> uncut = cutter_.solve_long(problem, true, [&](const Cut& cut) {
      std::vector<Found> parts =
          search({problem.model, cut.data, problem.executor}, cut.data.indices(), &cut);
      return join(cut, parts, results);
    });
    std::vector<Found> wholes = search(problem, uncut, nullptr);
    for (const std::size_t sequence : uncut) {
      Found& found = wholes[sequence];
      if (found.impossible_step)
        throw ImpossibleSequence(problem.data, sequence, *found.impossible_step);
      results[sequence].assign(1, {});
      results[sequence][0] = {std::move(found.states), found.log_gain};
    }

    const std::span<const State> outer = problem.model.transition().outer_states();
    for (Paths& paths : outer.empty() ? std::span<Paths>() : results) {
      for (State& state : paths[0].states) state = outer[state];
    }
    return results;
  }

 private:
  std::vector<Found> search(const Problem& problem, std::vector<std::size_t> sequences,
                            const Cut* cut) const {
    std::vector<Found> results(problem.data.size());
    const std::vector<Batch> batches = plan_batches(problem, 1, std::move(sequences));
    problem.executor.for_each(batches.size(), [&](std::size_t index) {
      searches_.lend(
          [&](viterbi::Search& search) { search.run(problem, batches[index], cut, results); });
    });
    return results;
  }

  Cutter cutter_;
  Pool<viterbi::Search> searches_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Viterbi)
