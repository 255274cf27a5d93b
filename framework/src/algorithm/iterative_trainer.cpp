#include "baum/algorithm/iterative_trainer.hpp"

#include <cmath>
#include <deque>
#include <exception>

#include "baum/algorithm/seeding.hpp"
#include "baum/base/log.hpp"

namespace baum {
namespace {

constexpr std::size_t default_restarts = 16;
constexpr std::size_t most_default_restarts = 96;
constexpr std::size_t noisy_patience = 3;
/// A fall of the objective within this share of its size may be rounding.
constexpr double rounding_share = 1e-9;

/// Iterations before the first restarts are dropped: many where they cost next to nothing.
std::size_t first_round(const Model& model, const Training& training) {
  auto work = static_cast<double>(training.data.steps() * model.states().size());
  training.executor.sum_over_processes({&work, 1});
  return static_cast<std::size_t>(std::clamp(1e6 / work, 12.0, 500.0));
}

}  // namespace

/// One restart, which can be advanced a round at a time.
class IterativeTrainer::Attempt {
 public:
  Attempt(const IterativeTrainer& trainer, const Problem& problem, const Training& training,
          std::size_t index)
      : trainer_(&trainer), problem_(&problem), training_(&training), index_(index) {}

  /// Runs until it stops or has made `horizon` iterations. Its failure ends it alone.
  void advance(std::size_t horizon, Progress& progress) {
    try {
      if (!is_finished() && !ascent_) timed([this] { start(); });
      while (!is_finished() && iterations() < horizon) {
        ascent_->is_last_step = iterations() + 1 == trainer_->max_iterations_;
        timed([this] { ascent_->step(update_ = {}); });
        progress.advance(1, cat("log-likelihood ", decimals(ascent_->log_likelihood, 2)));
      }
    } catch (const std::runtime_error& error) {
      log_detail(cat("restart ", index_, " failed: ", error.what()));
      failure_ = std::current_exception();
      record_.stop_reason = "failed";
    }
  }

  bool is_finished() const { return !record_.stop_reason.empty(); }
  std::size_t floors() const { return update_.floored.size(); }

  /// Lower is better. A spike on a repeated value has a high likelihood and no meaning, so the
  /// floors that bind count before the objective does.
  auto rank() const {
    const double objective = failure_ ? 0 : record_.history.back().objective;
    return std::tuple(failure_ != nullptr, floors(), -objective, index_);
  }

  Restart record() const {
    return {is_finished() ? record_.stop_reason : "dropped", record_.history, floors()};
  }

  Outcome win(std::vector<Restart> restarts) {
    if (failure_) std::rethrow_exception(failure_);
    Outcome outcome{std::move(ascent_->model), std::move(restarts), index_, update_};
    ascent_->finish(outcome);
    return outcome;
  }

 private:
  std::size_t iterations() const { return record_.history.size() - 1; }

  void start() {
    Random random = training_->random.child(index_);
    Model seeded = training_->goes_on ? problem_->model : seed_model(*problem_, index_, random);
    ascent_ = trainer_->begin(std::move(seeded), *training_, random);
  }

  template <typename Work>
  void timed(const Work& work) {
    const Stopwatch stopwatch;
    work();
    seconds_ += stopwatch.seconds();
    const double objective = ascent_->objective();
    if (!std::isfinite(objective) && !(objective == log_zero && record_.history.empty()))
      throw std::runtime_error("the objective is not finite");
    record_.history.push_back(
        {record_.history.size(), ascent_->log_likelihood, objective, seconds_});
    log_detail(cat("restart ", index_, ", iteration ", iterations(), ": ", exact(objective)));
    if (ascent_->may_stop && objective > log_zero) record_.stop_reason = judge(objective);
    if (!is_finished() && iterations() >= trainer_->max_iterations_)
      record_.stop_reason = "max_iterations";
  }

  /// Why to stop now; empty to go on.
  std::string judge(double objective) {
    // Smoothed updates settle where they will, so there any change counts as progress.
    const bool may_wander = update_.may_fall && trainer_->is_monotone();
    const double gain = may_wander ? std::abs(objective - best_) : objective - best_;
    best_ = may_wander ? objective : std::max(best_, objective);
    stalls_ = gain < trainer_->tolerance_ && !update_.unfinished ? stalls_ + 1 : 0;
    if (trainer_->tolerance_ > 0) {
      const double size = std::abs(objective) + static_cast<double>(training_->data.steps());
      if (trainer_->is_monotone() && gain < -rounding_share * size) return "objective_fell";
      if (stalls_ >= (trainer_->is_monotone() ? 1 : noisy_patience)) return "converged";
    }
    return "";
  }

  const IterativeTrainer* trainer_;
  const Problem* problem_;
  const Training* training_;
  std::size_t index_;
  std::unique_ptr<Ascent> ascent_;
  Update update_;
  Restart record_;
  std::exception_ptr failure_;
  double best_ = log_zero;
  std::size_t stalls_ = 0;
  double seconds_ = 0;
};

Ascent::~Ascent() = default;

Schema IterativeTrainer::options(std::int64_t max_iterations, double tolerance, const Schema& own) {
  Schema schema = {
      {"max_iterations", Type::integer, "The most iterations of any one restart.",
       Setting::integer(max_iterations), 0},
      {"tolerance", Type::number,
       "Stop once an iteration adds less than this to the objective. 0 never stops early.",
       Setting::number(tolerance), 0},
      {"restarts", Type::integer,
       cat("Starting points to try. Unset: ", default_restarts,
           " (more if most collapse), or 1 when the transition and the emission are given."),
       Setting(), 1, 10'000},
      {"prune", Type::flag, "Drop the restarts that fall behind, rather than finish them all.",
       Setting::flag(true)},
  };
  schema.insert(schema.end(), own.begin(), own.end());
  return schema;
}

IterativeTrainer::IterativeTrainer(const Options& options)
    : max_iterations_(options["max_iterations"].as_integer()),
      tolerance_(options["tolerance"].as_number()),
      restarts_(options["restarts"].is_null() ? 0 : options["restarts"].as_integer()),
      prunes_(options["prune"].as_flag()) {}

IterativeTrainer::~IterativeTrainer() = default;

// Successive halving: each round drops the worse half and runs the rest twice as far. Should the
// leader then collapse onto a floor, it falls behind those dropped, and the next is taken up.
void IterativeTrainer::race(std::span<Attempt*> ranked, std::size_t horizon,
                            const Executor& executor) const {
  std::span<Attempt*> kept = ranked;
  do {
    horizon = kept.size() == 1 || !prunes_ ? max_iterations_ : std::min(horizon, max_iterations_);
    Progress progress(cat("training ", kept.size(), " of ", count_of(ranked.size(), "restart")),
                      static_cast<double>(kept.size()) * static_cast<double>(horizon));
    for_each_in_step(executor, kept.size(),
                     [&](std::size_t place) { kept[place]->advance(horizon, progress); });
    std::ranges::sort(ranked, {}, &Attempt::rank);
    kept = kept.first((kept.size() + 1) / 2);
    horizon *= 2;
  } while (!std::ranges::all_of(kept, &Attempt::is_finished));
}

Outcome IterativeTrainer::go_on(Outcome earlier, Training training) const {
  training.goes_on = true;
  Outcome outcome = IterativeTrainer::train(std::move(earlier.model), training);
  outcome.follow(earlier.restarts);
  return outcome;
}

Outcome IterativeTrainer::train(Model model, const Training& training) const {
  const Problem problem(model, training.data, training.executor);
  const bool is_searching = !training.goes_on && restarts_ == 0 && model.needs_guesses();
  const std::size_t count = is_searching       ? default_restarts
                            : training.goes_on ? 1
                                               : std::max<std::size_t>(restarts_, 1);
  const std::size_t size =
      model.transition().statistics_size() + model.emission().statistics_size();
  require_memory(32.0 * static_cast<double>(size * count), count_of(count, "restart"));

  std::deque<Attempt> attempts;
  std::vector<Attempt*> ranked;
  // Where most restarts collapse, the few sound ones are too few to trust, so more are tried.
  const auto are_too_few_sound = [&] {
    const auto sound = std::ranges::count(attempts, ranked.front()->floors(), &Attempt::floors);
    return is_searching && 2 * static_cast<std::size_t>(sound) < count &&
           attempts.size() < most_default_restarts;
  };
  do {
    for (std::size_t added = 0; added < count; ++added) {
      ranked.push_back(&attempts.emplace_back(*this, problem, training, attempts.size()));
    }
    race(std::span(ranked).last(count), first_round(model, training), training.executor);
    std::ranges::sort(ranked, {}, &Attempt::rank);
  } while (are_too_few_sound());

  std::vector<Restart> restarts;
  for (const Attempt& attempt : attempts) restarts.push_back(attempt.record());
  return ranked.front()->win(std::move(restarts));
}

}  // namespace baum
