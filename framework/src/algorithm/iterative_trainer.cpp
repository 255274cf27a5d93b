#include "baum/algorithm/iterative_trainer.hpp"

#include <deque>

#include "algorithm/attempt.hpp"

namespace baum {
namespace {

constexpr std::size_t default_restarts = 16;
constexpr std::size_t most_default_restarts = 96;

/// Iterations before the first restarts are dropped: many where they cost next to nothing.
std::size_t first_round(const Attempt::Rules& rules) {
  const double work = rules.steps * static_cast<double>(rules.model.states().size());
  return static_cast<std::size_t>(std::clamp(1e6 / work, 12.0, 500.0));
}

}  // namespace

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
  const Attempt::Rules rules{
      *this,
      model,
      training,
      training.checkpoints.next_stage(),
      max_iterations_,
      tolerance_,
      total_of(training.executor, static_cast<double>(training.data.steps()))};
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
      ranked.push_back(&attempts.emplace_back(rules, attempts.size()));
    }
    race(std::span(ranked).last(count), first_round(rules), training.executor);
    std::ranges::sort(ranked, {}, &Attempt::rank);
  } while (are_too_few_sound());

  std::vector<Restart> restarts;
  for (const Attempt& attempt : attempts) restarts.push_back(attempt.record());
  return ranked.front()->win(std::move(restarts));
}

}  // namespace baum
