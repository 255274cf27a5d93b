#include "spelling.hpp"

#include <cmath>
#include <numbers>

#include "baum/model/priors.hpp"

namespace baum::word {
namespace {

// Chosen by cross-validation on Japanese and Chinese.
constexpr double kind_smoothing = 1;
constexpr double letter_smoothing = 4;
constexpr double pooled_smoothing = 3;
constexpr double place_share = 0.25;
/// About how many characters of each kind are in use.
constexpr std::array<double, kinds> alphabet_sizes = {100, 100,  20, 90,  100, 4000,
                                                      16,  4000, 1,  100, 200};

using Row = std::vector<double>;

Row backed_off(const Row& counts, const Row& prior, double smoothing) {
  Row shares = interpolated(counts, prior, smoothing);
  const double total = sum(shares);
  for (double& share : shares) share /= total;
  return shares;
}

Row column_of(ConstTile table, std::size_t column) {
  Row values;
  for (std::size_t row = 0; row < table.rows; ++row) values.push_back(table(row, column));
  return values;
}

Row row_sums(ConstTile table) {
  Row sums;
  for (std::size_t row = 0; row < table.rows; ++row) sums.push_back(sum(table.row(row)));
  return sums;
}

/// Replaces counts, with a row per outcome and a column per state, by log probabilities.
void smooth(Tile table, const Row& prior) {
  const Row pooled = backed_off(row_sums(table), prior, kind_smoothing);
  for (std::size_t state = 0; state < table.columns; ++state) {
    const Row shares = backed_off(column_of(table, state), pooled, kind_smoothing);
    for (std::size_t row = 0; row < table.rows; ++row) table(row, state) = std::log(shares[row]);
  }
}

Spelling::Place place_of(std::size_t at, std::size_t size) {
  if (at == 0) return size == 1 ? Spelling::alone : Spelling::first;
  return at + 1 == size ? Spelling::last : Spelling::middle;
}

}  // namespace

void Spelling::index_letters(const Census& census) {
  for (const Census::Entry& entry : census.entries()) {
    for (const char32_t letter : entry.letters) {
      if (letter >= known_.size()) known_.resize(letter + 1);
      if (known_[letter].index == 0) known_[letter] = {1, kind_of(letter)};
    }
  }
  std::uint32_t next = 1;
  for (std::size_t kind = 0; kind < kinds; ++kind, ++next) {
    firsts_[kind] = next;
    for (Letter& letter : known_) {
      if (letter.index != 0 && letter.kind == static_cast<Kind>(kind)) letter.index = next++;
    }
  }
  firsts_[kinds] = next;
}

// Each word counts once for each state that it has had, since rare words are spelt as new ones are.
Spelling::Spelling(const Census& census) {
  index_letters(census);
  const std::size_t states = census.states();
  const std::size_t padded = (states + widest_vector - 1) / widest_vector * widest_vector;
  openings_ = Matrix(kinds * lengths, padded);
  successions_ = Matrix(kinds * kinds, padded);
  letters_ = Matrix(firsts_[kinds] * places, padded);
  Matrix first_kinds(kinds, states);
  Matrix letter_counts(letters_.rows(), states);
  for (const Census::Entry& entry : census.entries()) {
    const std::u32string& word = entry.letters;
    for (std::size_t state = 0; state < states; ++state) {
      const double weight = std::min(entry.counts[state], 1.0);
      for (std::size_t at = 0, before = 0; at < word.size() && weight > 0; ++at) {
        const Letter own = known_[word[at]];
        const auto kind = static_cast<std::size_t>(own.kind);
        letter_counts(own.index * places + place_of(at, word.size()), state) += weight;
        if (at > 0) {
          successions_(before * kinds + kind, state) += weight;
        } else {
          first_kinds(kind, state) += weight;
          openings_(kind * lengths + std::min(word.size(), lengths) - 1, state) += weight;
        }
        before = kind;
      }
    }
  }

  Row geometric;
  for (std::size_t length = 0; length < lengths; ++length)
    geometric.push_back(std::pow(0.7, length));
  smooth(first_kinds.tile(), Row(kinds, 1));
  for (std::size_t kind = 0; kind < kinds; ++kind) {
    const Tile own = openings_.tile().band(kind * lengths, lengths).slice(0, states);
    smooth(own, geometric);
    for (std::size_t state = 0; state < states; ++state) {
      for (std::size_t length = 0; length < lengths; ++length)
        own(length, state) += first_kinds(kind, state);
      own(lengths - 1, state) -= std::numbers::ln2;  // the other half is for longer words
    }
    Row staying(kinds, 1);
    staying[kind] = kinds;
    smooth(successions_.tile().band(kind * kinds, kinds).slice(0, states), staying);
    smooth_letters(static_cast<Kind>(kind), letter_counts);
  }
}

// A letter's count in one place and state backs off to those in that place and in that state.
void Spelling::smooth_letters(Kind kind, const Matrix& counts) {
  const std::size_t begin = firsts_[static_cast<std::size_t>(kind)];
  const std::size_t size = firsts_[static_cast<std::size_t>(kind) + 1] - begin;
  const std::size_t states = counts.columns();
  const auto in_place = [&](std::size_t place) {
    return ConstTile{counts.row(begin * places + place).data(), size, states, places * states};
  };
  Matrix anywhere(size, states);
  for (std::size_t cell = 0; cell < size * places * states; ++cell)
    anywhere(cell / states / places, cell % states) +=
        counts.flat()[begin * places * states + cell];

  const auto seen = static_cast<double>(size - 1);
  const double unseen =
      std::max(alphabet_sizes[static_cast<std::size_t>(kind)] - seen, seen / 2 + 1);
  Row even(size, 1);
  even.back() = unseen;
  const Row pooled = backed_off(row_sums(anywhere.tile()), even, pooled_smoothing);
  for (std::size_t place = 0; place < places; ++place) {
    const Row by_place = backed_off(row_sums(in_place(place)), pooled, pooled_smoothing);
    for (std::size_t state = 0; state < states; ++state) {
      Row prior = backed_off(column_of(anywhere.tile(), state), pooled, pooled_smoothing);
      for (std::size_t index = 0; index < size; ++index)
        prior[index] += place_share * (by_place[index] - prior[index]);
      Row shares = backed_off(column_of(in_place(place), state), prior, letter_smoothing);
      shares.back() /= unseen;
      for (std::size_t index = 0; index < size; ++index)
        letters_((begin + index) * places + place, state) = std::log(shares[index]);
    }
  }
}

Spelling::Letter Spelling::find(char32_t letter) const {
  if (letter < known_.size() && known_[letter].index != 0) return known_[letter];
  const Kind kind = kind_of(letter);
  return {firsts_[static_cast<std::size_t>(kind) + 1] - 1, kind};
}

void Spelling::log_probabilities(std::u32string_view word, std::span<double> out) const {
  const auto add = [&](const double* row) {
    std::transform(out.begin(), out.end(), row, out.begin(), std::plus());
  };
  const std::size_t counted = std::min(word.size(), lengths);
  std::ranges::fill(out, -std::numbers::ln2 * static_cast<double>(word.size() - counted));
  Letter before;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const Letter own = find(word[at]);
    add(at == 0 ? opening(own.kind, counted) : succession(before.kind, own.kind));
    add(letter(own, place_of(at, word.size())));
    before = own;
  }
}

}  // namespace baum::word
