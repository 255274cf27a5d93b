#include "baum/algorithm/windows.hpp"

#include "algorithm/cut_sequence.hpp"
#include "algorithm/forgetting.hpp"
#include "baum/base/log.hpp"

namespace baum {
namespace {

constexpr std::size_t shortest_cut = 1024;
/// Sequences this long are cut even if there are enough to fill the lanes, to stay in cache.
constexpr std::size_t always_cut = 16'384;
/// A sequence must be this many warm-ups long for cutting to pay.
constexpr std::size_t least_warm_ups = 6;
constexpr std::size_t longest_warm_up = 50'000;
/// How far a failing seam's warm-up may grow before the seam is removed.
constexpr std::size_t most_growth = 16;
/// After this many rounds, a sequence with a failing seam is done whole.
constexpr std::size_t patient_rounds = 5;
/// Bounds the memory of what is kept at seams.
constexpr std::size_t most_seam_states = 1 << 17;

/// Long cores waste less on warm-up. Short ones let a batch keep all that it needs for going back.
std::size_t choose_core(std::size_t warm_up, std::size_t states, Recursion recursion, Reach reach) {
  const std::size_t tables = recursion == Recursion::sum_product ? 2 : 1;
  const std::size_t kept = most_kept_values(states, most_lanes) / (tables * states * most_lanes);
  if (reach == Reach::forward || kept < 8 * warm_up)
    return std::max<std::size_t>(32 * warm_up, 4096);
  return std::min(std::max<std::size_t>(12 * warm_up, 768), kept - 3 * warm_up);
}

/// Enough to fill the lanes, and if the data allows, whole pairs of batches for the threads.
std::size_t choose_windows(std::size_t steps, std::size_t core, std::size_t warm_up,
                           std::size_t states) {
  constexpr std::size_t two_batches = 2 * most_lanes;
  if (steps >= two_batches * std::max<std::size_t>(4 * warm_up, 512)) {
    const std::size_t wanted = std::min(steps / core, most_seam_states / states);
    return (wanted / two_batches + 1) * two_batches;
  }
  const std::size_t most = std::min(steps / (3 * warm_up), most_lanes);
  return std::max(most - most % widest_vector, widest_vector);
}

/// Findings and statistics so far. The statistics are kept in lots, so that mending a seam redoes
/// only the lots that its windows were in.
class Ledger {
 public:
  Ledger(const Problem& problem, Reach reach, const BatchWork& work)
      : problem_(problem), reach_(reach), work_(work) {}

  std::span<const Finding> findings() const { return findings_; }

  void work_on(std::vector<Window> windows, std::size_t ids) {
    findings_.resize(ids);
    std::vector<Batch> batches = plan_batches(problem_, std::move(windows));
    if (reach_ != Reach::counts) {
      problem_.executor.for_each(
          batches.size(), [&](std::size_t index) { work_(batches[index], findings_, nullptr); });
      return;
    }
    const std::size_t first = lots_.size();
    const auto add = [&](const Batch& batch, Statistics& sums) { work_(batch, findings_, &sums); };
    for (Statistics& sums : statistics_by_lot(problem_, batches, add))
      lots_.push_back({std::move(sums)});
    for (std::size_t index = 0; index < batches.size(); ++index)
      lots_[first + index % (lots_.size() - first)].batches.push_back(std::move(batches[index]));
  }

  /// Forgets those windows, and returns the others whose statistics went with theirs.
  std::vector<Window> retire(std::vector<std::size_t> ids) {
    std::ranges::sort(ids);
    std::vector<Window> lost;
    std::erase_if(lots_, [&](const Lot& lot) {
      std::vector<Window> windows;
      for (const Batch& batch : lot.batches)
        windows.insert(windows.end(), batch.windows.begin(), batch.windows.end());
      if (std::erase_if(windows, [&](const Window& window) {
            return std::ranges::binary_search(ids, window.id);
          }) == 0)
        return false;
      lost.insert(lost.end(), windows.begin(), windows.end());
      return true;
    });
    return lost;
  }

  Statistics take_statistics() {
    std::vector<Statistics> sums;
    for (Lot& lot : lots_) sums.push_back(std::move(lot.sums));
    return sums.empty() ? Statistics() : sum_of(std::move(sums));
  }

 private:
  struct Lot {
    Statistics sums;
    std::vector<Batch> batches;
  };

  const Problem& problem_;
  Reach reach_;
  const BatchWork& work_;
  std::vector<Finding> findings_;
  std::vector<Lot> lots_;
};

struct CutPlan {
  std::vector<Window> whole;
  std::vector<CutSequence> cut;
  std::size_t warm_up = 0;
  std::size_t longest_warm_up = 0;
};

CutPlan plan_cuts(const Problem& problem, std::optional<std::size_t> given, Recursion recursion,
                  Reach reach) {
  const Dataset& data = problem.data;
  const std::size_t threshold =
      given ? least_warm_ups * *given
            : std::clamp(data.steps() / (most_lanes / 2), shortest_cut, always_cut);
  CutPlan plan;
  plan.whole.reserve(data.size());
  std::vector<Window> lengthy;
  for (std::size_t sequence = 0; sequence < data.size(); ++sequence)
    (data[sequence].length >= threshold && given != 0 ? lengthy : plan.whole)
        .push_back(Window::whole(data, sequence));
  if (lengthy.empty()) return plan;

  const std::size_t longest =
      std::ranges::max(lengthy, {}, &Window::length).length / least_warm_ups;
  plan.warm_up =
      given ? *given
            : steps_to_forget(problem, lengthy, recursion, std::min(longest, longest_warm_up));
  plan.longest_warm_up = std::min(longest, most_growth * std::min(plan.warm_up, longest));
  const auto is_worth_cutting = [&](const Window& whole) {
    return whole.length / least_warm_ups >= plan.warm_up;
  };
  std::size_t steps = 0;
  for (const Window& whole : lengthy) steps += is_worth_cutting(whole) ? whole.length : 0;
  const std::size_t states = problem.model.transition().inner_size();
  const std::size_t windows =
      steps == 0 ? 0
                 : choose_windows(steps, choose_core(plan.warm_up, states, recursion, reach),
                                  plan.warm_up, states);
  // Shares are rounded as they add up, so that their total stays the one chosen.
  std::size_t covered = 0;
  for (const Window& whole : lengthy) {
    std::size_t count = 0;
    if (is_worth_cutting(whole)) {
      count = (covered + whole.length) * windows / steps - covered * windows / steps;
      covered += whole.length;
    }
    count = std::min(count, whole.length / 2);
    if (count > 1) {
      plan.cut.emplace_back(whole, count, plan.warm_up, reach != Reach::forward);
    } else {
      plan.whole.push_back(whole);
    }
  }
  return plan;
}

}  // namespace

Option Cutter::option() {
  return {.name = "warm_up",
          .type = Type::integer,
          .help =
              "Steps by which each window of a long sequence starts early, at the first attempt. "
              "Unset: measured on the model. 0: never cut.",
          .minimum = 0,
          .maximum = longest_warm_up};
}

Cutter::Cutter(const Options& options, Recursion recursion) : recursion_(recursion) {
  if (!options["warm_up"].is_null()) warm_up_ = options["warm_up"].as_integer();
}

Solution Cutter::solve(const Problem& problem, Reach reach, const BatchWork& work) const {
  CutPlan plan = plan_cuts(problem, warm_up_, recursion_, reach);
  Ledger ledger(problem, reach, work);
  std::vector<Window> pending = std::move(plan.whole);
  std::size_t ids = problem.data.size();
  for (std::size_t round = 0;; ++round) {
    for (CutSequence& cut : plan.cut) cut.add_new_windows(ids, pending);
    ledger.work_on(std::move(pending), ids);
    if (plan.cut.empty()) break;

    std::vector<std::size_t> retired;
    std::size_t failed = 0;
    for (CutSequence& cut : plan.cut) {
      // Mending one seam can show up the next, which must not go on for long.
      failed +=
          cut.mend(ledger.findings(), round < patient_rounds ? plan.longest_warm_up : 0, retired);
    }
    log_detail(failed == 0 ? cat("every seam held, from a warm-up of ", plan.warm_up, " steps")
                           : cat(count_of(failed, "seam"), " failed"));
    if (failed == 0) break;
    pending = ledger.retire(std::move(retired));
  }

  Solution solution{.statistics = ledger.take_statistics()};
  solution.log_weights.reserve(problem.data.size());
  for (const Finding& finding : ledger.findings().first(problem.data.size()))
    solution.log_weights.push_back(finding.log_weight);
  for (const CutSequence& cut : plan.cut)
    solution.log_weights[cut.sequence()] = cut.log_weight(ledger.findings());
  return solution;
}

}  // namespace baum
