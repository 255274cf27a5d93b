#include "baum/algorithm/batching.hpp"

#include <map>
#include <mutex>
#include <numeric>
#include <optional>

namespace baum {
namespace {

constexpr double batch_bytes = 256e6;
constexpr std::size_t fewest_lanes = 8;
constexpr double most_groups = 64;

/// The widest tile that the sequences in `lengths` (longest first) keep busy enough.
std::size_t choose_lanes(std::span<const std::size_t> lengths, double bytes_per_step) {
  for (std::size_t lanes = most_lanes; lanes >= fewest_lanes; lanes /= 2) {
    const auto taken = lengths.first(std::min(lanes, lengths.size()));
    const auto useful = static_cast<double>(std::reduce(taken.begin(), taken.end()));
    const auto computed = static_cast<double>(lanes * lengths.front());
    // Next below the narrowest tile comes one lane, which costs several times more per step.
    const double needed = lanes == fewest_lanes ? 0.25 : 0.7;
    if (useful >= needed * computed && computed * bytes_per_step <= batch_bytes) return lanes;
  }
  return 1;
}

/// Each group of batches has statistics of its own to clear and add, which must stay a small part
/// of the work. The number depends on the problem alone, never on the threads.
std::size_t choose_groups(const Problem& problem, std::size_t batches) {
  const Model& model = problem.model;
  const auto moves = static_cast<double>(model.transition().statistics_size());
  const double size = moves + static_cast<double>(model.emission().statistics_size()) + 100;
  const double work = static_cast<double>(problem.data.steps()) *
                      (moves + 16 * static_cast<double>(model.states().size()));
  return std::min(batches,
                  static_cast<std::size_t>(std::clamp(work / (150 * size), 1.0, most_groups)));
}

}  // namespace

std::vector<Batch> plan_batches(const Problem& problem, std::size_t tables,
                                std::vector<std::size_t> sequences) {
  const Dataset& data = problem.data;
  std::vector<std::size_t> order = std::move(sequences);
  const auto is_longer = [&](std::size_t a, std::size_t b) {
    return data[a].length > data[b].length;
  };
  if (!std::ranges::is_sorted(order, is_longer)) std::ranges::stable_sort(order, is_longer);
  std::vector<std::size_t> lengths;
  for (const std::size_t index : order) lengths.push_back(data[index].length);

  const std::size_t values = tables * problem.model.transition().inner_size() +
                             data.observations().size() + data.covariates().size() + 2;
  const auto bytes_per_step = static_cast<double>(values * sizeof(double));
  std::vector<Batch> batches;
  for (std::size_t next = 0; next < order.size(); next += batches.back().sequences.size()) {
    const std::size_t lanes = choose_lanes(std::span(lengths).subspan(next), bytes_per_step);
    const auto taken = std::span(order).subspan(next, std::min(lanes, order.size() - next));
    batches.push_back({{taken.begin(), taken.end()}, lanes});
  }
  return batches;
}

std::vector<Batch> one_by_one(const Dataset& data) {
  std::vector<Batch> batches;
  for (std::size_t index = 0; index < data.size(); ++index) batches.push_back({{index}});
  return batches;
}

Statistics sum_statistics(const Problem& problem, const std::vector<Batch>& batches,
                          const std::function<void(const Batch&, Statistics&)>& add) {
  if (batches.empty()) return Statistics(problem.model);
  const std::size_t groups = choose_groups(problem, batches.size());
  std::mutex mutex;
  std::map<std::size_t, Statistics> waiting;
  std::size_t added = 0;
  std::optional<Statistics> total;
  problem.executor.for_each(groups, [&](std::size_t group) {
    Statistics partial(problem.model);
    for (std::size_t index = group; index < batches.size(); index += groups) {
      add(batches[index], partial);
    }
    // Groups join the total in order, whichever finishes first.
    const std::scoped_lock lock(mutex);
    waiting.emplace(group, std::move(partial));
    for (; waiting.contains(added); ++added) {
      Statistics next = std::move(waiting.extract(added).mapped());
      if (total) {
        total->add(next);
      } else {
        total = std::move(next);
      }
    }
  });
  return std::move(*total);
}

}  // namespace baum
