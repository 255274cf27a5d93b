// Stepwise EM: after each mini-batch, its statistics are blended into a running estimate of those
// of all the data, and the parameters are updated from that.

#include <cmath>

#include "baum/algorithm/iterative_trainer.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

struct Schedule {
  std::size_t batch_size;
  double decay;
};

class StepwiseAscent final : public Ascent {
 public:
  // The running statistics start as those of all the data. Started from one mini-batch, they would
  // give every symbol that it lacks probability zero for good.
  StepwiseAscent(Model start, const Training& training, Schedule schedule, Random random)
      : Ascent(std::move(start)),
        training_(training),
        schedule_(schedule),
        random_(random),
        order_(training.data.indices()),
        running_(expect_everywhere(model, training.data, training)) {
    log_likelihood = running_.log_likelihood();
  }

  void step(Update& update) override {
    const Dataset& data = training_.data;
    const std::size_t batches = (data.size() + schedule_.batch_size - 1) / schedule_.batch_size;
    random_.shuffle(order_);
    for (std::size_t batch = 0; batch < batches; ++batch) {
      // Batches differ by one sequence at most, so that no small remainder is blown up.
      const std::size_t first = batch * data.size() / batches;
      const std::size_t last = (batch + 1) * data.size() / batches;
      const Dataset part = data.subset(std::span(order_).subspan(first, last - first));
      // A memory longer than one pass would only hold the same data under older parameters.
      const double rate =
          std::max(std::pow(++updates_ + 1, -schedule_.decay), 1 / static_cast<double>(batches));
      running_.blend(1 - rate, rate * static_cast<double>(batches),
                     expect_everywhere(model, part, training_));
      model.update(running_, update = {});
    }
    log_likelihood = sum(training_.inference.score({model, data, training_.executor}));
    training_.executor.sum_over_processes({&log_likelihood, 1});
  }

 private:
  const Training& training_;
  Schedule schedule_;
  Random random_;
  std::vector<std::size_t> order_;
  Statistics running_;
  double updates_ = 0;
};

class OnlineEm final : public IterativeTrainer {
 public:
  static Declaration declaration() {
    return {
        .name = "online_em",
        .summary =
            "Stepwise EM, updating after each mini-batch. An iteration is one pass over the data.",
        .options = options(
            100, 1e-2,
            {{"batch_size", Type::integer, "Sequences per update.", Setting::integer(32), 1},
             {"decay", Type::number,
              "Update k takes the share (k + 1)^-decay of its statistics from its batch, or at "
              "least "
              "the batch's share of the data.",
              Setting::number(0.6), 0.5, 1}}),
        .example = "{type: online_em, batch_size: 16, decay: 0.6}",
    };
  }

  explicit OnlineEm(const Options& options)
      : IterativeTrainer(options),
        schedule_{static_cast<std::size_t>(options["batch_size"].as_integer()),
                  options["decay"].as_number()} {}

  std::unique_ptr<Ascent> begin(Model start, const Training& training,
                                Random random) const override {
    return std::make_unique<StepwiseAscent>(std::move(start), training, schedule_, random);
  }

  bool is_monotone() const override { return false; }

 private:
  Schedule schedule_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::OnlineEm)
