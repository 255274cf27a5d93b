#include "hazards.hpp"

#include "baum/base/special.hpp"

namespace baum::semi_markov {
namespace {

/// An unbounded family rules out no length, however far underflow goes.
constexpr double least_weight = 1e-290;
constexpr std::size_t most_terms = 100'000;

double mean_count(const Stay& stay) { return std::max(stay.mean - 1, least_weight); }

/// The probability of lasting age + 1 steps, over that of lasting `age`.
double ratio(const Stay& stay, std::size_t age) {
  const double mean = mean_count(stay);
  const auto count = static_cast<double>(age - 1);
  return mean / (count + 1) * (1 + count / stay.dispersion) / (1 + mean / stay.dispersion);
}

/// The probability of lasting longer than `age`, over that of lasting just so long.
double odds_of_lasting(const Stay& stay, std::size_t age) {
  const NegativeBinomialLogs logs(mean_count(stay), stay.dispersion);
  double rest = 1;
  for (std::size_t count = 0; count < age; ++count)
    rest -= std::exp(logs(static_cast<double>(count)));
  if (rest > 1e-3) return std::exp(std::log(rest) - logs(static_cast<double>(age - 1)));
  // Far out, that difference has lost its digits, and the series falls quickly.
  double odds = 0;
  double term = 1;
  for (std::size_t later = age; later < age + most_terms && term > 1e-17 * odds; ++later)
    odds += term *= ratio(stay, later);
  return odds;
}

}  // namespace

Ages hazards_of(std::span<const double> lengths) {
  Ages ages{std::vector<double>(lengths.size(), 1), std::vector<double>(lengths.size())};
  double longer = 0;
  for (std::size_t age = lengths.size(); age-- > 0; longer += lengths[age]) {
    if (longer == 0) continue;
    ages.ending[age] = lengths[age] / (lengths[age] + longer);
    ages.lasting[age] = longer / (lengths[age] + longer);
  }
  return ages;
}

Ages Stay::hazards(std::size_t ages) const {
  Ages result{std::vector<double>(ages), std::vector<double>(ages)};
  double odds = odds_of_lasting(*this, ages);
  for (std::size_t age = ages; age > 0; --age) {
    odds = std::clamp(odds, least_weight, 1 / least_weight);
    result.ending[age - 1] = 1 / (1 + odds);
    result.lasting[age - 1] = odds / (1 + odds);
    if (age > 1) odds = ratio(*this, age - 1) * (1 + odds);
  }
  return result;
}

// The two tails have the same total, so what one has over the other the other lacks elsewhere.
double Stay::tail_error(std::size_t ages) const {
  const Ages own = hazards(ages);
  const NegativeBinomialLogs logs(mean_count(*this), dispersion);
  double left = 1;
  for (const double lasting : own.lasting) left *= lasting;
  double exact_left = left;
  double error = 0;
  for (std::size_t count = ages; count < ages + most_terms && left + exact_left > 1e-9; ++count) {
    const double exact = std::exp(logs(static_cast<double>(count)));
    error += std::abs(exact - left * own.ending.back());
    exact_left -= exact;
    left *= own.lasting.back();
  }
  return (error + std::abs(left - exact_left)) / 2;
}

}  // namespace baum::semi_markov
