// Expectation-maximisation over all the data at each iteration.

#include "baum/algorithm/iterative_trainer.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

class BatchAscent final : public Ascent {
 public:
  BatchAscent(Model start, const Training& training)
      : Ascent(std::move(start)), training_(training), statistics_(expect()) {}

  // The E step comes last, so that the likelihood is that of the parameters now held.
  void step(Update& update) override {
    model.update(statistics_, update);
    if (is_last_step) {
      log_likelihood = score_everywhere(model, training_.data, training_);
    } else {
      statistics_ = expect();
    }
  }

  bool keep(Snapshot& snapshot) override {
    snapshot.keep(statistics_);
    return true;
  }

 private:
  Statistics expect() {
    Statistics statistics = expect_everywhere(model, training_.data, training_);
    log_likelihood = statistics.log_likelihood();
    return statistics;
  }

  const Training& training_;
  Statistics statistics_;
};

class BaumWelch final : public IterativeTrainer {
 public:
  static Declaration declaration() {
    return {.name = "baum_welch",
            .summary = "Expectation-maximisation. Labelled steps are held to their labels.",
            .options = options(1000, 1e-5),
            .example = "{type: baum_welch, max_iterations: 200, restarts: 4}"};
  }

  using IterativeTrainer::IterativeTrainer;

  std::unique_ptr<Ascent> begin(Model start, const Training& training,
                                Random /*random*/) const override {
    return std::make_unique<BatchAscent>(std::move(start), training);
  }
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::BaumWelch)
