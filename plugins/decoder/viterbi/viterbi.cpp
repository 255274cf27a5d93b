// The likeliest paths, with a sequence, or a window of a long one, in each vector lane.

#include "baum/runtime/plugin.hpp"
#include "ranking.hpp"
#include "search.hpp"

namespace baum::viterbi {
namespace {

class Viterbi final : public Decoder {
 public:
  static Declaration declaration() {
    return {.name = "viterbi",
            .summary = "The likeliest path as a whole.",
            .options = {Cutter::option()},
            .example = "viterbi"};
  }

  explicit Viterbi(const Options& options) : searches_(options) {}

  Claim claim() const override { return Claim::likeliest_paths; }

  std::vector<Paths> decode(const Problem& problem, const Inference& /*inference*/) const override {
    std::vector<Paths> results = blank_paths(problem);
    const std::vector<double> best = searches_.run(problem, {results});
    for (std::size_t sequence = 0; sequence < best.size(); ++sequence)
      results[sequence][0].log_probability = best[sequence];
    return results;
  }

 private:
  Searches searches_;
};

class NBest final : public Decoder {
 public:
  static Declaration declaration() {
    return {.name = "n_best",
            .summary = "The likeliest paths, exactly and in order.",
            .options = {{"paths", Type::integer, "How many for each sequence, if it has so many.",
                         Setting::integer(10), 1, 10'000'000},
                        Cutter::option()},
            .example = "{type: n_best, paths: 12}"};
  }

  explicit NBest(const Options& options)
      : count_(options["paths"].as_integer()), searches_(options) {}

  Claim claim() const override { return Claim::likeliest_paths; }

  std::vector<Paths> decode(const Problem& problem, const Inference& /*inference*/) const override {
    require_memory_for_paths(problem, count_);
    std::vector<Paths> results(problem.data.size());
    for_each_portion(problem, [&](const Problem& portion, std::size_t first) {
      const StepValues scores(portion);
      const MarginalSink sink = std::bind_front(&StepValues::write, &scores);
      const std::vector<double> best = searches_.run(portion, {.scores = &sink});
      for_each_share(portion, 1, [&](std::size_t begin, std::size_t end) {
        Ranking ranking(portion, scores);
        for (std::size_t sequence = begin; sequence < end; ++sequence)
          results[first + sequence] = ranking.best_paths(sequence, best[sequence], count_);
      });
    });
    return results;
  }

 private:
  std::size_t count_;
  Searches searches_;
};

}  // namespace
}  // namespace baum::viterbi

BAUM_PLUGIN(baum::viterbi::Viterbi, baum::viterbi::NBest)
