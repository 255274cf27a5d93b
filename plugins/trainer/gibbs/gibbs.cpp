// Blocked Gibbs sampling: all the parameters given the paths, then all the paths given those.

#include "alignment.hpp"
#include "baum/algorithm/iterative_trainer.hpp"
#include "baum/algorithm/known_paths.hpp"
#include "baum/algorithm/path_sampling.hpp"
#include "baum/base/log.hpp"
#include "baum/runtime/registry.hpp"

namespace baum::gibbs {
namespace {

/// Unless `thin` is given, the draws that are kept hold about this many numbers at most.
constexpr std::size_t most_kept_numbers = 5'000'000;
constexpr std::size_t least_kept_draws = 20;
constexpr double start_tolerance = 1e-2;

struct Plan {
  std::size_t sweeps = 0;
  std::size_t burn_in = 0;
  std::size_t chains = 1;
  std::size_t thin = 0;  ///< 0 if unset.
  bool aligns = true;
};

struct Chain {
  void draw_parameters() {
    Update update{.posterior = Posterior{Posterior::Use::draw, &random}};
    model.update(counts, update);
  }

  std::vector<Paths> draw_states(const Training& training) {
    const Problem problem(model, training.data, training.executor);
    std::vector<Paths> paths = draw_paths(problem, training.inference, 1, random.below(SIZE_MAX));
    counts = count_paths(problem, paths);
    training.executor.sum_over_processes(counts.flat());
    return paths;
  }

  Model model;
  Random random;
  Statistics counts;
  std::vector<double> totals;  ///< Of its values, after the burn-in.
};

/// Its likelihood is that of the first chain's latest draw, and at the end that of the mean.
class Sampling final : public Ascent {
 public:
  Sampling(Model start, const Training& training, const Plan& plan, const Random& random)
      : Ascent(std::move(start)),
        training_(training),
        plan_(plan),
        draws_(model, plan.chains, (plan.sweeps - plan.burn_in + plan.thin - 1) / plan.thin) {
    may_stop = false;
    for (std::size_t index = 0; index < plan.chains; ++index) {
      Chain& chain = chains_.emplace_back(model, random.child(index));
      chain.totals.resize(draws_.values.columns());
      const std::vector<Paths> paths = chain.draw_states(training);
      if (index == 0 && plan.aligns && model.treats_states_alike())
        alignment_.emplace(Problem(model, training.data, training.executor), paths);
    }
    log_likelihood = score_everywhere(model, training.data, training);
  }

  void step(Update& /*update*/) override {
    ++sweeps_;
    for_each_in_step(training_.executor, chains_.size(),
                     [this](std::size_t index) { sweep(index); });
    if (is_last_step) model.set_values(mean());
    log_likelihood =
        score_everywhere(is_last_step ? model : chains_[0].model, training_.data, training_);
    if (sweeps_ > plan_.burn_in && !is_last_step) drawn_likelihoods_.push_back(log_likelihood);
  }

  double objective() const override { return log_likelihood; }

  bool keep(Snapshot& snapshot) override {
    for (Chain& chain : chains_)
      snapshot.keep(chain.model, chain.random, chain.counts, chain.totals);
    snapshot.keep(draws_, sweeps_, drawn_likelihoods_);
    return true;
  }

  void finish(Outcome& outcome) override {
    if (sweeps_ == 0) return;
    outcome.draws = std::move(draws_);
    outcome.restarts[outcome.best].stop_reason = "sampled";
    // Near one mode, the mean fits better than most draws do.
    const auto worse = std::ranges::count_if(drawn_likelihoods_,
                                             [&](double drawn) { return drawn < log_likelihood; });
    if (20 * (worse + 1) < std::ssize(drawn_likelihoods_)) {
      log_notice(
          "the mean of the draws fits worse than nearly all of them, as when a spare state "
          "wanders; for one model to use, try fewer states or the trainer variational");
    }
  }

 private:
  void sweep(std::size_t index) {
    Chain& chain = chains_[index];
    chain.draw_parameters();
    const std::vector<Paths> paths = chain.draw_states(training_);
    if (sweeps_ <= plan_.burn_in) return;

    const std::vector<double> values =
        alignment_ ? alignment_->aligned({chain.model, training_.data, training_.executor}, paths)
                   : chain.model.values();
    std::ranges::transform(chain.totals, values, chain.totals.begin(), std::plus());
    const std::size_t since = sweeps_ - plan_.burn_in - 1;
    if (since % plan_.thin != 0) return;
    const std::size_t row = index * draws_.per_chain() + since / plan_.thin;
    std::ranges::copy(values, draws_.values.row(row).begin());
    draws_.iterations[row] = sweeps_;
  }

  std::vector<double> mean() const {
    std::vector<double> values(draws_.values.columns());
    for (const Chain& chain : chains_)
      std::ranges::transform(values, chain.totals, values.begin(), std::plus());
    for (double& value : values)
      value /= static_cast<double>(chains_.size() * (sweeps_ - plan_.burn_in));
    return values;
  }

  const Training& training_;
  Plan plan_;
  Draws draws_;
  std::vector<Chain> chains_;
  std::optional<Alignment> alignment_;
  std::size_t sweeps_ = 0;
  std::vector<double> drawn_likelihoods_;
};

class Gibbs final : public IterativeTrainer {
 public:
  static Declaration declaration() {
    return {
        .name = "gibbs",
        .summary =
            "Draws from the posterior, for conjugate priors. The model is their mean. An iteration "
            "is a sweep of every chain; `restarts`, `tolerance` and `prune` steer the variational "
            "fit that they start from.",
        .options = options(
            1000, start_tolerance,
            {{"chains", Type::integer, "How many run side by side.", Setting::integer(2), 1, 1000},
             {"burn_in", Type::integer, "Sweeps to leave out at first. Unset: a fifth of them.",
              Setting(), 0},
             {"thin", Type::integer,
              "Keep one sweep's draw in so many. Unset: 1, or enough to stay within 5 million "
              "numbers.",
              Setting(), 1, 1e9},
             {"align", Type::flag, "Renumber each draw's states, should a chain exchange them.",
              Setting::flag(true)}}),
        .example = "{type: gibbs, max_iterations: 200, chains: 4}"};
  }

  Gibbs(const Options& options, const Context& context) : IterativeTrainer(options) {
    const Setting& burn_in = options["burn_in"];
    plan_ = {.sweeps = max_iterations(),
             .burn_in = burn_in.is_null() ? max_iterations() / 5 : burn_in.as_integer(),
             .chains = static_cast<std::size_t>(options["chains"].as_integer()),
             .thin = options["thin"].is_null() ? 0 : positive_count("thin", options["thin"]),
             .aligns = options["align"].as_flag()};
    if (plan_.burn_in > 0 && plan_.burn_in >= plan_.sweeps)
      burn_in.refuse(cat("burn_in must be less than max_iterations, which is ", plan_.sweeps));

    Setting block = Setting::map();
    block.set("type", Setting::text("variational"));
    for (const char* const key : {"restarts", "tolerance", "prune"}) block.set(key, options[key]);
    // Sampling never stops early anyway, and its start need not be exact.
    if (options["tolerance"].as_number() == 0)
      block.set("tolerance", Setting::number(start_tolerance));
    if (plan_.sweeps == 0) block.set("max_iterations", Setting::integer(0));
    starter_ = context.registry->make<Trainer>(block, context);
  }

  void check(const Model& model) const override {
    require_conjugate(model.emission(), *this);
    require_conjugate(model.transition(), *this);
  }

  Outcome train(Model model, const Training& training) const override {
    return go_on(starter_->train(std::move(model), training), training);
  }

  std::unique_ptr<Ascent> begin(Model start, const Training& training,
                                Random random) const override {
    Plan plan = plan_;
    if (plan.thin == 0) {
      const std::size_t each =
          std::max(most_kept_numbers / start.values().size() / plan.chains, least_kept_draws);
      plan.thin = (std::max<std::size_t>(plan.sweeps - plan.burn_in, 1) + each - 1) / each;
    }
    return std::make_unique<Sampling>(std::move(start), training, plan, random);
  }

 private:
  Plan plan_;
  std::unique_ptr<Trainer> starter_;
};

}  // namespace
}  // namespace baum::gibbs

BAUM_PLUGIN(baum::gibbs::Gibbs)
