#include "spans.hpp"

#include <bit>
#include <cmath>

#include "baum/base/kernels.hpp"

namespace baum::word {
namespace {

/// A list is taken to have so much less of the unseen words than it has of the seen ones.
constexpr double list_discount = 0.9;
/// A state may produce new words even if it had none just once.
constexpr double least_singles = 0.2;

}  // namespace

Spans::Slot& Spans::add(std::u32string_view word) {
  while (2 * (used_ + word.size()) > slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, decltype(slots_)(2 * slots_.size()))) {
      if (!slot.is_empty()) slots_[place_of(slot.bits_)] = slot;
    }
  }
  std::size_t at = 0;
  std::uint64_t hash = 0;
  for (auto letter = word.rbegin(); letter != word.rend(); ++letter) {
    at = place_of(hash = hashed(hash, *letter));
    used_ += slots_[at].is_empty() ? 1 : 0;
    slots_[at].bits_ |= Slot::mark_of(hash);
  }
  return slots_[at];
}

std::vector<double> Spans::add_listed(const Names& listed, const Spelling& spelling) {
  constexpr std::size_t batch = 256;
  std::vector<double> log_totals(spelling.width(), log_zero);
  std::vector<double> shifts(spelling.width());
  Matrix table(batch, spelling.width());
  for (std::size_t index = 0, used = 0; index < listed.size(); ++index) {
    const std::u32string letters = letters_of(listed[index]);
    for (std::uint64_t back = 1, hash = 0; back <= letters.size(); ++back)
      prefetch(hash = hashed(hash, letters[letters.size() - back]));
    spelling.log_probabilities(letters, table.row(used));
    Slot& slot = add(letters);
    used += slot.is_listed() ? 0 : 1;
    slot.bits_ |= 1;
    if (used == 0 || (used < batch && index + 1 < listed.size())) continue;
    std::vector<double> totals(spelling.width());
    exponentiate_columns(table.tile().band(0, used), shifts);
    add_rows(table.tile().band(0, std::exchange(used, 0)), totals.data());
    for (std::size_t state = 0; state < totals.size(); ++state)
      log_totals[state] = log_add(log_totals[state], shifts[state] + std::log(totals[state]));
  }
  return log_totals;
}

Spans::Spans(const Census& census, const Spelling& spelling, const Names& listed, double novelty)
    : counted_(census.entries().size(), spelling.width()),
      unseen_(spelling.width()),
      listed_(unseen_) {
  if (2 * census.entries().size() >= Slot::payload)
    throw InputError("finding words takes a vocabulary of at most 16 million");
  slots_.resize(std::bit_ceil(3 * (census.entries().size() + listed.size())));
  const std::vector<double> log_list_totals = add_listed(listed, spelling);

  struct Tally {
    double tokens = 0;
    double singles = least_singles;
    double types = 1;
    double listed = 0;
  };
  std::vector<Tally> tallies(census.states());
  std::vector<bool> are_listed;
  for (const Census::Entry& entry : census.entries()) {
    Slot& slot = add(entry.letters);
    are_listed.push_back(slot.is_listed());
    slot.bits_ |= are_listed.size() << 1;
    for (std::size_t state = 0; const double count : entry.counts) {
      Tally& tally = tallies[state++];
      tally.tokens += count;
      tally.singles += once(count);
      tally.types += std::min(count, 1.0);
      tally.listed += slot.is_listed() ? std::min(count, 1.0) : 0;
    }
  }
  std::vector<double> totals;
  for (std::size_t state = 0; const Tally& tally : tallies) {
    const double share = list_discount * tally.listed / tally.types;
    totals.push_back(tally.tokens + novelty * tally.singles);
    unseen_[state] = std::log(novelty * tally.singles / totals.back() * (1 - share));
    if (share > 0)
      listed_[state] = log_add(0, std::log(share / (1 - share)) - log_list_totals[state]);
    ++state;
  }
  for (std::size_t index = 0; const Census::Entry& entry : census.entries()) {
    const std::span<double> row = counted_.row(index).first(census.states());
    spelling.log_probabilities(entry.letters, row);
    for (std::size_t state = 0; state < row.size(); ++state) {
      row[state] += unseen_[state] + (are_listed[index] ? listed_[state] : 0);
      if (entry.counts[state] > 0)
        row[state] = log_add(row[state], std::log(entry.counts[state] / totals[state]));
    }
    ++index;
  }
}

}  // namespace baum::word
