// Each step's likeliest state, given the observations up to some steps later.

#include "baum/base/lazy.hpp"
#include "baum/runtime/plugin.hpp"
#include "stream.hpp"

namespace baum::fixed_lag {
namespace {

class FixedLag final : public Decoder, public OnlineDecoder {
 public:
  static Declaration declaration() {
    return {.name = "fixed_lag",
            .summary =
                "The likeliest state at each step, given the observations up to `lag` steps later. "
                "It can follow a stream.",
            .options = {{"lag", Type::integer, "How many later steps a decision waits for.",
                         Setting::integer(10), 0, 1e9}},
            .example = "{type: fixed_lag, lag: 2}"};
  }

  explicit FixedLag(const Options& options) : lag_(options["lag"].as_integer()) {}

  std::unique_ptr<Decoding> begin() const override { return std::make_unique<Stream>(lag_); }

  std::vector<Paths> decode(const Problem& problem, const Inference& inference) const override {
    std::vector<Paths> results = blank_paths(problem);
    for_each_portion(problem, [&](const Problem& portion, std::size_t first) {
      const StepValues filtered = filtered_values(portion, inference);
      for_each_share(portion, 1, [&](std::size_t begin, std::size_t end) {
        Smoother smoother(portion.model);
        for (std::size_t sequence = begin; sequence < end; ++sequence)
          decide(portion, sequence, filtered, smoother, results[first + sequence][0].states);
      });
    });
    return results;
  }

 private:
  void decide(const Problem& problem, std::size_t sequence, const StepValues& filtered,
              Smoother& smoother, Symbols& path) const {
    const Lazy<Matrix> logs;
    const std::size_t steps = problem.data[sequence].length;
    const std::size_t lagged = steps - std::min(lag_, steps);
    const std::size_t part_steps = std::max<std::size_t>(1 << 15, 4 * lag_);
    const std::size_t parts = std::max<std::size_t>((lagged + part_steps - 1) / part_steps, 1);
    problem.executor.for_each(parts, [&](std::size_t part) {
      Smoother other(problem.model);
      Smoother& own = part == 0 ? smoother : other;
      Blocks covariates(problem.data.covariates(), problem.data[sequence]);
      const Past past{filtered.of(sequence), &covariates, [&] {
                        return logs.get([&] { return filtered_logs(problem, sequence); }).tile();
                      }};
      const std::size_t first = part * part_steps;
      const std::size_t count = std::min(part_steps, lagged - first);
      std::vector<State> states(part + 1 == parts ? steps - first : count);
      own.decide(past, first, lag_, std::span(states).first(count));
      if (part + 1 == parts && !own.decide_last(past, std::span(states).subspan(count)))
        throw ImpossibleSequence(problem.data, sequence, steps);
      path.write(first, states);
      filtered.touched(states.size());
    });
  }

  std::size_t lag_;
};

}  // namespace
}  // namespace baum::fixed_lag

BAUM_PLUGIN(baum::fixed_lag::FixedLag)
