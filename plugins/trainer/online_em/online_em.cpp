// Stepwise EM: after each mini-batch, its statistics are blended into a running estimate of those
// of all the data, and the parameters are updated from that.

#include "ascents.hpp"
#include "baum/runtime/plugin.hpp"
#include "memory.hpp"

namespace baum::online {
namespace {

class OnlineEm final : public IterativeTrainer {
 public:
  static Declaration declaration() {
    return {
        .name = "online_em",
        .summary =
            "Stepwise EM, updating after each mini-batch. An iteration is one pass over the data. "
            "It can read more than fits in memory, and go on when new data comes.",
        .options = options(
            100, 1e-2,
            {{"batch_size", Type::integer,
              "Sequences per update. Unset: 32, or more if a large table makes updates dear.",
              Setting(), 1},
             {"decay", Type::number,
              "Update k takes the share (k + 1)^-decay of its statistics from its batch, or at "
              "least the batch's share of the data.",
              Setting::number(0.6), 0.5, 1},
             {"megabytes", Type::number, "Data that takes more than this is kept on disk.",
              Setting::number(32), 0.01, 1e9}}),
        .example = "{type: online_em, batch_size: 16, decay: 0.6}",
    };
  }

  explicit OnlineEm(const Options& options)
      : IterativeTrainer(options),
        schedule_{options["batch_size"].is_null()
                      ? 0
                      : positive_count("batch_size", options["batch_size"]),
                  options["decay"].as_number()},
        most_bytes_(static_cast<std::size_t>(options["megabytes"].as_number() * 1e6)) {}

  bool is_monotone() const override { return false; }
  std::size_t most_bytes() const override { return most_bytes_; }

  Outcome train(Model model, const Training& training) const override {
    if (!training.memory.is_null())
      return continued(std::move(model), training, schedule_, max_iterations() > 0);
    Outcome first = IterativeTrainer::train(std::move(model), training);
    if (training.archive == nullptr || training.goes_on) return first;
    return go_on(std::move(first), training);
  }

  std::unique_ptr<Ascent> begin(Model start, const Training& training,
                                Random random) const override {
    return (training.archive != nullptr && training.goes_on ? averaging : stepwise)(
        std::move(start), training, schedule_, random);
  }

  void conclude(Outcome& outcome, const Training& training) const override {
    if (!outcome.memory.is_null()) return;
    const Memory memory{expect_all(outcome.model, training), count_steps(training),
                        summarise_all(training.overview())};
    outcome.memory = memory.save(outcome.model);
  }

 private:
  Schedule schedule_;
  std::size_t most_bytes_;
};

}  // namespace
}  // namespace baum::online

BAUM_PLUGIN(baum::online::OnlineEm)
