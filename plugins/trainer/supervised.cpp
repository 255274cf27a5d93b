// With every state known, the best parameters follow from counting.

#include "baum/algorithm/known_paths.hpp"
#include "baum/algorithm/seeding.hpp"
#include "baum/base/log.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

std::vector<State> labels_of(const Dataset& data, std::size_t sequence, std::size_t first,
                             std::size_t count) {
  std::vector<State> labels =
      data.labels()[0].symbols.unpacked(data[sequence].first + first, count);
  if (const auto gap = std::ranges::find(labels, missing_symbol); gap != labels.end()) {
    throw InputError(
        data.position(sequence),
        cat("step ", first + (gap - labels.begin()), " of sequence ", quote(data.name(sequence)),
            " has no label, and supervised needs them all; baum_welch infers the rest"));
  }
  return labels;
}

class Supervised final : public Trainer {
 public:
  static Declaration declaration() {
    return {.name = "supervised",
            .summary = "Counts labelled data.",
            .options = {{"smoothing", Type::number,
                         "The pseudocount of every part that does not set its own.",
                         Setting::number(0.1), 0, 1e15}},
            .example = "{type: supervised, smoothing: 0.5}"};
  }

  explicit Supervised(const Options& options) : smoothing_(options["smoothing"].as_number()) {}

  Outcome train(Model model, const Training& training) const override {
    const Dataset& data = training.data;
    if (data.labels().empty()) {
      throw InputError(training.overview().position(0).at(0),
                       "supervised needs labels; name their column with data.labels");
    }
    const Stopwatch stopwatch;
    Random random = training.random;
    if (!training.goes_on)
      model = seed_from_labels({model, training.overview(), training.executor}, random);
    const Update update = update_fully(model, smoothing_, [&](const Model& current) {
      Statistics counts = count_paths({current, data, training.executor},
                                      std::bind_front(labels_of, std::cref(data)));
      training.executor.sum_over_processes(counts.flat());
      return counts;
    });
    const double labelled = score_everywhere(model, data, training);
    const Restart only{"counted", {{1, labelled, labelled, stopwatch.seconds()}}};
    return {std::move(model), {only}, 0, update};
  }

 private:
  double smoothing_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Supervised)
