// Hard EM: the parameters are counted from the likeliest paths, and those are found again.

#include "baum/algorithm/iterative_trainer.hpp"
#include "baum/algorithm/known_paths.hpp"
#include "baum/runtime/registry.hpp"

namespace baum {
namespace {

class HardAscent final : public Ascent {
 public:
  HardAscent(Model start, const Training& training, const Decoder& decoder)
      : Ascent(std::move(start)), training_(training), decoder_(decoder) {
    align();
  }

  void step(Update& update) override {
    model.update(counts_, update);
    align();
  }

  double objective() const override { return counts_.log_likelihood() + model.log_prior(); }

  bool keep(Snapshot& snapshot) override {
    snapshot.keep(counts_);
    return true;
  }

 private:
  void align() {
    const Problem problem(model, training_.data, training_.executor);
    const std::vector<Paths> paths = decode(decoder_, problem, training_.inference);
    counts_ = is_last_step ? Statistics(model) : count_paths(problem, paths);
    for (std::size_t sequence = 0; sequence < paths.size(); ++sequence)
      counts_.log_likelihood() += log_probability_of(paths[sequence].front(), problem, sequence);
    training_.executor.sum_over_processes(counts_.flat());
    log_likelihood = score_everywhere(model, training_.data, training_);
  }

  const Training& training_;
  const Decoder& decoder_;
  Statistics counts_;  ///< With the log probability of the paths and the observations.
};

class ViterbiTraining final : public IterativeTrainer {
 public:
  static Declaration declaration() {
    return {.name = "viterbi_training",
            .summary =
                "Hard EM, which counts the likeliest paths. It takes few iterations, and is biased "
                "where states overlap.",
            .options = options(1000, 1e-5),
            .example = "viterbi_training"};
  }

  ViterbiTraining(const Options& options, const Context& context)
      : IterativeTrainer(options),
        decoder_(context.registry->make<Decoder>(Setting::text("viterbi"), context)) {}

  std::string objective_name() const override {
    return "log probability of the best paths, with any prior";
  }

  std::unique_ptr<Ascent> begin(Model start, const Training& training,
                                Random /*random*/) const override {
    return std::make_unique<HardAscent>(std::move(start), training, *decoder_);
  }

 private:
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::ViterbiTraining)
