#include "baum/algorithm/windows.hpp"

#include <cmath>

#include "algorithm/forgetting.hpp"
#include "baum/base/log.hpp"

namespace baum {
namespace {

constexpr double seam_tolerance = 1e-12;
constexpr std::size_t shortest_cut = 1024;
/// Sequences this long are cut even if there are enough to fill the lanes, to bound memory.
constexpr std::size_t always_cut = 16'384;
/// A sequence must be this many warm-ups long for cutting to pay.
constexpr std::size_t least_warm_ups = 6;
constexpr int most_attempts = 4;
constexpr std::size_t longest_warm_up = 50'000;

Cut cut_up(const Dataset& data, std::span<const std::size_t> sequences, std::size_t warm_up,
           bool looks_ahead) {
  std::size_t total = 0;
  for (const std::size_t sequence : sequences) total += data[sequence].length;
  // Long cores waste less on warm-up, and short ones fill the lanes and stay in cache.
  const std::size_t core =
      std::clamp(total / most_lanes, warm_up, std::max<std::size_t>(4 * warm_up, 1024));

  std::vector<Sequence> rows;
  std::vector<Window> windows;
  for (const std::size_t sequence : sequences) {
    const Sequence whole = data[sequence];
    const std::size_t count = std::max<std::size_t>(whole.length / core, 1);
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t first = index * whole.length / count;
      const std::size_t end = (index + 1) * whole.length / count;
      const std::size_t offset = index == 0 ? 0 : first - warm_up;
      const std::size_t stop = std::min(whole.length, end + (looks_ahead ? warm_up : 1));
      rows.push_back({whole.first + offset, stop - offset, whole.id});
      windows.push_back(
          {sequence, offset, first - offset, end - offset, index == 0, index + 1 == count});
    }
  }
  return {data.with_sequences(std::move(rows)), std::move(windows)};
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

std::vector<std::size_t> Cutter::solve_long(const Problem& problem, bool looks_ahead,
                                            const std::function<Seams(const Cut&)>& attempt) const {
  const Dataset& data = problem.data;
  const std::size_t threshold =
      warm_up_ ? least_warm_ups * *warm_up_
               : std::clamp(data.steps() / (most_lanes / 2), shortest_cut, always_cut);
  std::vector<std::size_t> cut;
  std::vector<std::size_t> whole;
  std::size_t longest = 0;
  for (std::size_t sequence = 0; sequence < data.size(); ++sequence) {
    (data[sequence].length >= threshold && warm_up_ != 0 ? cut : whole).push_back(sequence);
    longest = std::max(longest, data[sequence].length);
  }
  if (cut.empty()) return whole;

  const std::size_t most = std::min(longest / least_warm_ups, longest_warm_up);
  std::size_t warm_up = warm_up_ ? *warm_up_ : steps_to_forget(problem, cut, recursion_, most);
  for (int tries = 0; warm_up <= most && tries < most_attempts; ++tries, warm_up *= 3) {
    const Seams seams = attempt(cut_up(data, cut, warm_up, looks_ahead));
    log_detail(
        cat("a warm-up of ", warm_up, seams == Seams::hold ? " steps held" : " steps failed"));
    if (seams == Seams::hold) return whole;
    if (seams == Seams::hopeless) break;
  }
  whole.insert(whole.end(), cut.begin(), cut.end());
  return whole;
}

bool are_proportional(std::span<const double> a, std::span<const double> b) {
  const double ratio = sum(a) / sum(b);
  return std::ranges::equal(
      a, b, [&](double x, double y) { return std::abs(x - ratio * y) <= seam_tolerance * x; });
}

bool differ_by_a_constant(std::span<const double> a, std::span<const double> b) {
  const double gap = *std::ranges::max_element(a) - *std::ranges::max_element(b);
  return std::isfinite(gap) && std::ranges::equal(a, b, [&](double x, double y) {
           if (x == log_zero || y == log_zero) return x == y;
           return std::abs(x - y - gap) <= seam_tolerance * (1 + std::abs(x) / 100);
         });
}

void copy_lane(ConstTile tile, std::size_t lane, std::span<double> out) {
  for (std::size_t state = 0; state < tile.rows; ++state) out[state] = tile(state, lane);
}

std::vector<SeamMark> seam_marks(std::span<const Window> windows) {
  std::vector<SeamMark> marks;
  for (std::size_t lane = 0; lane < windows.size(); ++lane) {
    if (!windows[lane].is_first) marks.push_back({windows[lane].core_first, lane, false});
    if (!windows[lane].is_last) marks.push_back({windows[lane].core_end, lane, true});
  }
  std::ranges::stable_sort(marks, {}, &SeamMark::step);
  return marks;
}

}  // namespace baum
