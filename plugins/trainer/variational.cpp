// Variational Bayes: the posteriors of the parameters and of the paths are taken as independent,
// and each in turn is made the best for the other.

#include "baum/algorithm/iterative_trainer.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

using Use = Posterior::Use;

class BoundAscent final : public Ascent {
 public:
  BoundAscent(Model start, const Training& training, std::size_t draws, Random random)
      : Ascent(std::move(start)),
        training_(training),
        draws_(draws),
        random_(random),
        expected_(expect_everywhere(model, training.data, training)) {
    log_likelihood = expected_.log_likelihood();
  }

  void step(Update& update) override {
    Model weights = model;
    Update weighing{.posterior = Posterior{Use::weights}};
    weights.update(believed_ = expected_, weighing);
    update.posterior = {Use::centre};
    model.update(believed_ = expected_, update);

    expected_ = expect_everywhere(weights, training_.data, training_);
    bound_ = expected_.log_likelihood() - weighing.posterior.value().divergence;
    log_likelihood = score_everywhere(model, training_.data, training_);
  }

  double objective() const override { return bound_; }

  bool keep(Snapshot& snapshot) override {
    snapshot.keep(expected_, believed_, bound_);
    return true;
  }

  void finish(Outcome& outcome) override {
    if (draws_ == 0 || bound_ == log_zero) return;
    Draws& draws = outcome.draws.emplace(outcome.model, 1, draws_);
    for (std::size_t draw = 0; draw < draws_; ++draw) {
      Model drawn = outcome.model;
      Statistics statistics = believed_;
      Update update{.posterior = Posterior{Use::draw, &random_}};
      drawn.update(statistics, update);
      std::ranges::copy(drawn.values(), draws.values.row(draw).begin());
      draws.iterations[draw] = draw + 1;
    }
  }

 private:
  const Training& training_;
  std::size_t draws_;
  Random random_;
  Statistics expected_;
  Statistics believed_;  ///< With the prior, these make the parameters' posterior.
  double bound_ = log_zero;
};

class Variational final : public IterativeTrainer {
 public:
  static Declaration declaration() {
    return {
        .name = "variational",
        .summary =
            "Variational Bayes, for conjugate priors. Its objective is a lower bound on the log "
            "evidence.",
        .options = options(1000, 1e-5,
                           {{"draws", Type::integer,
                             "How many to take from the approximate posterior, for intervals.",
                             Setting::integer(0), 0, 1e9}}),
        .example = "{type: variational, draws: 200}"};
  }

  explicit Variational(const Options& options)
      : IterativeTrainer(options), draws_(options["draws"].as_integer()) {}

  void check(const Model& model) const override {
    require_conjugate(model.emission(), *this);
    require_conjugate(model.transition(), *this);
  }

  std::string objective_name() const override { return "lower bound on the log evidence"; }

  std::unique_ptr<Ascent> begin(Model start, const Training& training,
                                Random random) const override {
    Draws::require_room(start, draws_);
    return std::make_unique<BoundAscent>(std::move(start), training, draws_, random);
  }

 private:
  std::size_t draws_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Variational)
