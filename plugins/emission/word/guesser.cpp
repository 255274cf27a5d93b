#include "guesser.hpp"

#include <cmath>
#include <numeric>

#include "baum/base/random.hpp"

namespace baum::word {
namespace {

constexpr std::size_t longest_suffix = 5;
constexpr std::size_t longest_prefix = 3;
constexpr std::size_t longest_length = 8;
constexpr std::size_t most_inner_letters = 16;
/// So few and so gentle, that they stand in for a penalty on the weights.
constexpr int passes = 3;
constexpr double step_size = 0.3;
constexpr double casings_share = 0.3;

enum Group : std::uint8_t {
  constant,
  shape,
  first_kind,
  length,
  suffix,
  suffix_and_kind,
  prefix,
  inner_letter,
  casing,
  casing_and_shape,
};

constexpr std::uint64_t key(Group group, std::uint64_t value = 0) {
  return hashed(hashed(0, group), value);
}

}  // namespace

void Guesser::describe(std::u32string_view word, std::span<const double> own) {
  const auto kind = static_cast<std::uint64_t>(kind_of(word[0]));
  features_.assign({{key(constant)},
                    {key(shape, shape_of(word, 4))},
                    {key(first_kind, kind)},
                    {hashed(key(length, std::min(word.size(), longest_length)), kind)}});
  for (std::uint64_t size = 1, hash = 0; size <= std::min(word.size(), longest_suffix); ++size) {
    hash = hashed(hash, lower_case(word[word.size() - size]));
    features_.push_back({key(suffix, hash)});
    if (size <= 2 && size < word.size())
      features_.push_back({hashed(key(suffix_and_kind, hash), kind)});
  }
  for (std::uint64_t hash = 0; const char32_t letter : word.substr(0, longest_prefix))
    features_.push_back({key(prefix, hash = hashed(hash, lower_case(letter)))});
  // A letter of an alphabet says nothing on its own.
  for (std::size_t at = 0; at < std::min(word.size(), most_inner_letters); ++at) {
    if (kind_of(word[at]) > Kind::lower && word.find(word[at]) == at)
      features_.push_back({key(inner_letter, word[at])});
  }

  const std::span<const double> all = census_.in_any_case(word);
  const double total = sum(all) - sum(own);
  has_casings_ = total > 1e-6;
  for (std::size_t state = 0; state < all.size() && has_casings_; ++state) {
    casings_[state] = std::max(all[state] - (own.empty() ? 0 : own[state]), 0.0) / total;
    if (casings_[state] == 0) continue;
    features_.push_back({key(casing, state), casings_[state]});
    features_.push_back({hashed(key(casing_and_shape, state), shape_of(word, 2)), casings_[state]});
  }
}

void Guesser::predict(ConstTile weights, std::span<const Feature> features) {
  constexpr double least_log = -300;
  std::ranges::fill(guess_, 0);
  for (const Feature& feature : features) {
    std::ranges::transform(
        guess_, weights.row(feature.hash & (weights.rows - 1)), guess_.begin(),
        [value = feature.value](double total, double weight) { return total + value * weight; });
  }
  const double top = std::ranges::max(guess_);
  for (double& value : guess_) value = std::exp(std::max(value - top, least_log));
  const double factor = 1 / sum(guess_);
  for (double& value : guess_) value *= factor;
}

std::span<const double> Guesser::guess(ConstTile weights, std::u32string_view word,
                                       std::span<const double> own) {
  describe(word, own);
  predict(weights, features_);
  for (std::size_t state = 0; state < guess_.size() && has_casings_; ++state)
    guess_[state] += casings_share * (casings_[state] - guess_[state]);
  return guess_;
}

// Stochastic gradient ascent, with a step for each bucket that shrinks as in AdaGrad.
Matrix Guesser::learn(std::size_t buckets) {
  std::vector<const Census::Entry*> examples;
  std::vector<Feature> features;
  std::vector<std::size_t> firsts = {0};
  for (const Census::Entry& entry : census_.entries()) {
    if (entry.total > rare_count) continue;
    examples.push_back(&entry);
    describe(entry.letters, entry.counts);
    features.insert(features.end(), features_.begin(), features_.end());
    firsts.push_back(features.size());
  }
  std::vector<std::size_t> order(examples.size());
  std::ranges::iota(order, 0);
  Random random(0);
  Matrix weights(buckets, census_.states());
  std::vector<double> squares(buckets, 1);
  for (int pass = 0; pass < passes; ++pass) {
    random.shuffle(order);
    for (const std::size_t index : order) {
      const auto own =
          std::span(features).subspan(firsts[index], firsts[index + 1] - firsts[index]);
      predict(weights.tile(), own);
      std::vector<double>& errors = guess_;
      for (std::size_t state = 0; state < errors.size(); ++state)
        errors[state] = examples[index]->counts[state] / examples[index]->total - errors[state];
      const double square = std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0);
      for (const Feature& feature : own) {
        const std::size_t bucket = feature.hash & (buckets - 1);
        squares[bucket] += feature.value * feature.value * square;
        const double step = step_size * feature.value / std::sqrt(squares[bucket]);
        std::ranges::transform(weights.row(bucket), errors, weights.row(bucket).begin(),
                               [=](double weight, double error) { return weight + step * error; });
      }
    }
  }
  return weights;
}

}  // namespace baum::word
