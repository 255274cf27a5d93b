#include "baum/algorithm/batching.hpp"

#include <bit>

namespace baum {
namespace {

constexpr double most_lots = 64;
/// Lots hold about this many values in all, unless that would leave too few for the threads.
constexpr double lot_values = 1 << 24;

/// The widest tile that `windows` (longest first) keep busy enough.
std::size_t choose_lanes(std::span<const Window> windows, std::size_t states) {
  std::size_t chosen = 1;
  std::size_t useful = 0;
  for (std::size_t first = 0; first < std::min(windows.size(), most_lanes);
       first += widest_vector) {
    for (const Window& window :
         windows.subspan(first, std::min(widest_vector, windows.size() - first)))
      useful += window.length;
    const std::size_t lanes = first + widest_vector;
    // Below the narrowest tile comes one lane, which is slow unless its states fill the vectors.
    const double needed = first > 0 ? 0.7 : states < 64 ? 0.15 : 0.3;
    if (static_cast<double>(useful) >= needed * static_cast<double>(lanes * windows.front().length))
      chosen = lanes;
  }
  return chosen;
}

/// Each lot has statistics of its own to clear and add, which must stay a small part of the work.
std::size_t choose_lots(const Problem& problem, std::size_t batches) {
  const Model& model = problem.model;
  const auto moves = static_cast<double>(model.transition().statistics_size());
  const double size = moves + static_cast<double>(model.emission().statistics_size()) + 100;
  const double work = static_cast<double>(problem.data.steps()) *
                      (moves + 16 * static_cast<double>(model.states().size()));
  const double most = std::clamp(lot_values / size, 4.0, most_lots);
  const auto lots = static_cast<std::size_t>(std::clamp(work / (300 * size), 1.0, most));
  return std::clamp<std::size_t>(batches, 1, std::bit_floor(lots));
}

}  // namespace

std::vector<Batch> plan_batches(const Problem& problem, std::vector<Window> windows) {
  const auto is_longer = [](const Window& a, const Window& b) { return a.length > b.length; };
  if (!std::ranges::is_sorted(windows, is_longer)) std::ranges::stable_sort(windows, is_longer);
  const std::size_t states = problem.model.transition().inner_size();
  std::vector<Batch> batches;
  for (std::span<const Window> rest = windows; !rest.empty();) {
    const std::size_t lanes = choose_lanes(rest, states);
    const auto taken = rest.first(std::min(lanes, rest.size()));
    batches.push_back({{taken.begin(), taken.end()}, lanes});
    rest = rest.subspan(taken.size());
  }
  return batches;
}

std::vector<Batch> one_by_one(const Dataset& data) {
  std::vector<Batch> batches;
  for (std::size_t index = 0; index < data.size(); ++index)
    batches.push_back({{Window::whole(data, index)}});
  return batches;
}

std::vector<Statistics> statistics_by_lot(const Problem& problem, const std::vector<Batch>& batches,
                                          const AddBatch& add) {
  std::vector<Statistics> lots(choose_lots(problem, batches.size()));
  problem.executor.for_each(lots.size(), [&](std::size_t lot) {
    lots[lot] = Statistics(problem.model);
    for (std::size_t index = lot; index < batches.size(); index += lots.size())
      add(batches[index], lots[lot]);
  });
  return lots;
}

Statistics sum_of(std::vector<Statistics> lots) {
  for (std::size_t lot = 1; lot < lots.size(); ++lot) lots[0].add(lots[lot]);
  return std::move(lots[0]);
}

Statistics sum_statistics(const Problem& problem, const std::vector<Batch>& batches,
                          const AddBatch& add) {
  return sum_of(statistics_by_lot(problem, batches, add));
}

}  // namespace baum
