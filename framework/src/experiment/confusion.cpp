#include "experiment/confusion.hpp"

#include "baum/base/matching.hpp"

namespace baum {
namespace {

struct Cell {
  void keep(Snapshot& snapshot) { snapshot.keep(label, state, steps); }

  std::string label;
  State state = 0;
  std::size_t steps = 0;
};

}  // namespace

void Confusion::Tally::add(const Dataset& data, std::size_t sequence, const Symbols* path,
                           std::size_t first, std::size_t end) {
  const Symbols& labels = data.labels()[0].symbols;
  std::uint64_t latest = 0;
  std::size_t* count = nullptr;
  for (std::size_t step = first; step < end; ++step) {
    const Symbol label = labels[data[sequence].first + step];
    if (label == missing_symbol) continue;
    const State state = path != nullptr ? (*path)[step] : missing_symbol;
    const auto pair = static_cast<std::uint64_t>(label) << 32 | static_cast<std::uint32_t>(state);
    if (count == nullptr || pair != latest) count = &steps_[latest = pair];
    ++*count;
  }
}

void Confusion::add(const Tally& tally, const Vocabulary& labels) {
  for (const auto& [pair, count] : tally.steps_)
    steps_[labels[pair >> 32]][static_cast<State>(pair)] += count;
}

void Confusion::add(const Confusion& other) {
  for (const auto& [label, row] : other.steps_) {
    for (const auto& [state, count] : row) steps_[label][state] += count;
  }
}

void Confusion::keep(Snapshot& snapshot) {
  std::vector<Cell> cells;
  for (const auto& [label, row] : steps_) {
    for (const auto& [state, count] : row) cells.push_back({label, state, count});
  }
  snapshot.keep(cells);
  for (const Cell& cell : cells) steps_[cell.label][cell.state] = cell.steps;
}

std::size_t Confusion::steps() const {
  std::size_t total = 0;
  for (const auto& row : steps_) {
    for (const auto& cell : row.second) total += cell.second;
  }
  return total;
}

std::size_t Confusion::right(const Matching& matching) const {
  std::size_t total = 0;
  for (const auto& [label, state] : matching) {
    const auto row = steps_.find(label);
    if (row != steps_.end() && row->second.contains(state)) total += row->second.at(state);
  }
  return total;
}

Names Confusion::labels_outside(const Vocabulary& known) const {
  Names others;
  for (const auto& row : steps_) {
    if (known.find(row.first) == missing_symbol) others.push_back(row.first);
  }
  return others;
}

Matching Confusion::by_agreement() const {
  std::map<State, std::size_t> places;
  std::vector<State> met;
  for (const auto& row : steps_) {
    for (const auto& cell : row.second) {
      if (cell.first != missing_symbol && places.emplace(cell.first, met.size()).second)
        met.push_back(cell.first);
    }
  }
  const std::size_t size = std::max(steps_.size(), met.size());
  require_memory(8.0 * static_cast<double>(size * size), "matching the states to the labels");
  Matrix gains(size, size);
  for (std::size_t index = 0; const auto& row : steps_) {
    for (const auto& [state, count] : row.second) {
      if (state != missing_symbol) gains(index, places[state]) = static_cast<double>(count);
    }
    ++index;
  }
  const std::vector<std::size_t> best = best_matching(gains.tile());
  Matching matching;
  for (std::size_t index = 0; const auto& row : steps_) {
    if (const std::size_t place = best[index++]; place < met.size())
      matching[row.first] = met[place];
  }
  return matching;
}

Table Confusion::table(const States& states, const Matching& matching,
                       std::size_t most_states) const {
  if (empty() || std::max(states.size(), steps_.size()) > most_states) return {};
  Table rows = {{"label", "matched_state"}};
  for (std::size_t state = 0; state < states.size(); ++state) rows[0].push_back(states[state]);
  for (const auto& [label, counts] : steps_) {
    Names& row =
        rows.emplace_back(Names{label, matching.contains(label) ? states[matching.at(label)] : ""});
    for (State state = 0; state < std::ssize(states); ++state)
      row.push_back(cat(counts.contains(state) ? counts.at(state) : 0));
  }
  return rows;
}

}  // namespace baum
