#include "given_words.hpp"

#include <cmath>

#include "baum/base/kernels.hpp"

namespace baum::word {
namespace {

/// A guess that rests on another casing of the word is worth more.
constexpr double casings_weight = 2.5;

}  // namespace

GivenWords::GivenWords(const Census& census, ConstTile guesses, double smoothing, std::size_t words,
                       std::size_t common)
    : weights_(transposed(guesses)),
      word_groups_(words, missing_symbol),
      logs_(words, census.states(), 1),
      groups_(short_shapes + common, census.states()),
      log_shares_(census.states()),
      log_factors_(census.states()) {
  // Rare words show how the unseen ones fall to shapes and states. One more is spread evenly.
  Matrix unseen(short_shapes, census.states(),
                1.0 / static_cast<double>(short_shapes * census.states()));
  double unseen_weight = 1;
  Guesser guesser(census);
  for (const Census::Entry& entry : census.entries()) {
    word_groups_[entry.word] = group_of(entry.word, entry.letters, common);
    unseen_weight += once(entry.total);
    const std::span<const double> guess =
        guesser.guess(weights_.tile(), entry.letters, entry.counts);
    const double strength = smoothing * (guesser.has_casings() ? casings_weight : 1);
    const std::span<double> group = groups_.row(word_groups_[entry.word]);
    const std::span<double> shape = unseen.row(shape_of(entry.letters, 2));
    for (std::size_t state = 0; state < guess.size(); ++state) {
      group[state] += logs_(entry.word, state) = entry.counts[state] + strength * guess[state];
      shape[state] += entry.total <= rare_count ? guess[state] : 0;
    }
  }
  const double rare = sum(unseen.flat());
  for (std::size_t cell = 0; cell < unseen.flat().size(); ++cell)
    groups_.flat()[cell] += unseen_weight * (unseen.flat()[cell] /= rare);
  add_rows(unseen.tile(), log_shares_.data());
  std::vector<double> totals(census.states());
  add_rows(groups_.tile(), totals.data());
  for (const Tile table : {logs_.tile(), groups_.tile()})
    divide_entries(table, {totals.data(), table.rows, table.columns, 0}, 0, table);
  take_logarithms(logs_.tile());
  for (std::size_t state = 0; state < totals.size(); ++state) {
    log_shares_[state] = std::log(log_shares_[state]);
    log_factors_[state] = std::log(unseen_weight / totals[state]);
  }
}

void GivenWords::guess_log_densities(std::u32string_view word, const Spelling& spelling,
                                     Guesser& guesser, std::span<double> out) const {
  spelling.log_probabilities(word, out);
  std::ranges::transform(out, log_shares_, out.begin(), std::plus());
  const double top = std::ranges::max(out);
  for (double& value : out) value = std::exp(value - top);
  const double spelt = top + std::log(sum(out));
  const std::span<const double> guess = guesser.guess(weights_.tile(), word, {});
  for (std::size_t state = 0; state < out.size(); ++state)
    out[state] = spelt + std::log(guess[state]) + log_factors_[state];
}

// Witten and Bell's rule again: P(group | pair) backs off to P(group | present state).
Lookup GivenWords::pair_factors(ConstTile counts, double smoothing) const {
  const std::size_t states = counts.rows;
  Matrix factors(groups_.rows() + 1, (states + 1) * states, 1);
  std::vector<double> totals(factors.columns());
  std::vector<double> distinct(factors.columns());
  const auto for_each_cell = [&](const auto& visit) {
    for (std::size_t group = 0; group < groups_.rows(); ++group) {
      for (std::size_t before = 0; before <= states; ++before) {
        for (std::size_t now = 0; now < states; ++now) {
          const double share = groups_(group, now);
          visit(group, before * states + now,
                share > 0 ? counts(now, group * (states + 1) + before) : 0, share);
        }
      }
    }
  };
  for_each_cell([&](std::size_t /*group*/, std::size_t pair, double count, double /*share*/) {
    totals[pair] += count;
    distinct[pair] += std::min(count, 1.0);
  });
  for_each_cell([&](std::size_t group, std::size_t pair, double count, double share) {
    const double added = smoothing * std::max(distinct[pair], 1.0);
    factors(group + 1, pair) = ((count > 0 ? count / share : 0) + added) / (totals[pair] + added);
  });
  take_logarithms(factors.tile());
  return Lookup(std::move(factors), missing_symbol);
}

}  // namespace baum::word
