#include "algorithm/attempt.hpp"

#include <cmath>

#include "baum/algorithm/seeding.hpp"

namespace baum {
namespace {

constexpr std::size_t noisy_patience = 3;
/// A fall of the objective within this share of its size may be rounding.
constexpr double rounding_share = 1e-9;
/// Saving a large model waits until the work has taken this many times as long.
constexpr double work_per_saving = 20;

}  // namespace

Attempt::Attempt(const Rules& rules, std::size_t index)
    : rules_(rules), index_(index), checkpoint_(rules.checkpoints.part(cat("restart-", index))) {
  std::string bytes = checkpoint_.load();
  if (bytes.empty()) return;
  keep_record(saved_.emplace(std::move(bytes)));
  saved_seconds_ = seconds_;
}

void Attempt::advance(std::size_t horizon, Progress& progress) {
  while (!is_finished() && shown_ <= horizon) {
    if (shown_ < floors_.size()) {
      ++shown_;
      continue;
    }
    try {
      together(rules_.training.executor, [this] { take_step(); });
    } catch (const std::runtime_error& error) {
      log_detail(cat("restart ", index_, " failed: ", error.what()));
      failure_ = std::current_exception();
      record_.stop_reason = "failed";
      shown_ = floors_.size();
      return;
    }
    ++shown_;
    save_if_due(is_finished() || shown_ > horizon);
    progress.advance(1, cat("log-likelihood ", decimals(ascent_->log_likelihood, 2)));
  }
}

std::tuple<bool, std::size_t, double, std::size_t> Attempt::rank() const {
  const double objective = failure_ ? 0 : record_.history[shown_ - 1].objective;
  return {failure_ != nullptr, floors(), -objective, index_};
}

Restart Attempt::record() const {
  return {is_finished() ? record_.stop_reason : "dropped", record_.history, floors()};
}

Outcome Attempt::win(std::vector<Restart> restarts) {
  if (failure_) std::rethrow_exception(failure_);
  if (!ascent_) begin();
  Outcome outcome{std::move(ascent_->model), std::move(restarts), index_, update_};
  ascent_->finish(outcome);
  return outcome;
}

void Attempt::begin() {
  const Training& training = rules_.training;
  Random random = training.random.child(index_);
  Model start =
      training.goes_on
          ? rules_.model
          : seed_model({rules_.model, training.overview(), training.executor}, index_, random);
  ascent_ = rules_.trainer.begin(std::move(start), training, random);
  if (saved_) keep_ascent(*saved_);
  saved_.reset();
}

void Attempt::take_step() {
  if (saved_) begin();
  const Stopwatch stopwatch;
  if (ascent_) {
    ascent_->is_last_step = iterations() + 1 == rules_.max_iterations;
    ascent_->step(update_ = {});
  } else {
    begin();
  }
  seconds_ += stopwatch.seconds();
  const double objective = ascent_->objective();
  if (!std::isfinite(objective) && !(objective == log_zero && record_.history.empty()))
    throw std::runtime_error("the objective is not finite");
  record_.history.push_back({floors_.size(), ascent_->log_likelihood, objective, seconds_});
  floors_.push_back(update_.floored.size());
  log_detail(cat("restart ", index_, ", iteration ", iterations(), ": ", exact(objective)));
  if (ascent_->may_stop && objective > log_zero) record_.stop_reason = judge(objective);
  if (record_.stop_reason.empty() && iterations() >= rules_.max_iterations)
    record_.stop_reason = "max_iterations";
}

std::string Attempt::judge(double objective) {
  const bool is_monotone = rules_.trainer.is_monotone();
  // Smoothed updates settle where they will, so there any change counts as progress.
  const bool may_wander = update_.may_fall && is_monotone;
  const double gain = may_wander ? std::abs(objective - best_) : objective - best_;
  best_ = may_wander ? objective : std::max(best_, objective);
  stalls_ = gain < rules_.tolerance && !update_.unfinished ? stalls_ + 1 : 0;
  if (rules_.tolerance > 0) {
    const double size = std::abs(objective) + rules_.steps;
    if (is_monotone && gain < -rounding_share * size) return "objective_fell";
    if (stalls_ >= (is_monotone ? 1 : noisy_patience)) return "converged";
  }
  return "";
}

void Attempt::keep_record(Snapshot& snapshot) {
  snapshot.keep(record_, floors_, update_, best_, stalls_, seconds_);
}

bool Attempt::keep_ascent(Snapshot& snapshot) {
  if (!ascent_->keep(snapshot)) return false;
  snapshot.keep(ascent_->model, ascent_->log_likelihood, ascent_->may_stop);
  return true;
}

void Attempt::save_if_due(bool is_over) {
  if (!checkpoint_.is_due(seconds_ - saved_seconds_, is_over)) return;
  const Stopwatch stopwatch;
  Snapshot snapshot;
  keep_record(snapshot);
  if (keep_ascent(snapshot)) checkpoint_.save(snapshot.bytes());
  saved_seconds_ = seconds_ + work_per_saving * stopwatch.seconds();
}

}  // namespace baum
