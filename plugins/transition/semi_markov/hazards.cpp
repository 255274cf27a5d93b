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

/// Of a stay that has reached some age.
struct Prospect {
  double odds;   ///< Of lasting longer, against ending there.
  double steps;  ///< Expected after that one.
};

Prospect prospect_at(const Stay& stay, std::size_t age) {
  const NegativeBinomialLogs logs(mean_count(stay), stay.dispersion);
  double longer = 1;
  double steps = mean_count(stay);
  for (std::size_t count = 0; count < age; ++count) {
    if (count > 0) steps -= longer;
    longer -= std::exp(logs(static_cast<double>(count)));
  }
  const double log_there = logs(static_cast<double>(age - 1));
  if (longer > 1e-3)
    return {std::exp(std::log(longer) - log_there), steps / (longer + std::exp(log_there))};
  // Far out, those differences have lost their digits, and the series falls quickly.
  Prospect sums{};
  double term = 1;
  for (std::size_t further = 1; further < most_terms && term > 1e-18 * sums.odds; ++further) {
    sums.odds += term *= ratio(stay, age + further - 1);
    sums.steps += static_cast<double>(further) * term;
  }
  return {sums.odds, sums.steps / (1 + sums.odds)};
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
  const Prospect last = prospect_at(*this, ages);
  double odds = last.odds;
  for (std::size_t age = ages; age > 0; --age) {
    odds = std::min(odds, 1 / least_weight);
    const double used = std::max(age == ages ? last.steps : odds, least_weight);
    result.ending[age - 1] = 1 / (1 + used);
    result.lasting[age - 1] = used / (1 + used);
    if (age > 1) odds = ratio(*this, age - 1) * (1 + odds);
  }
  return result;
}

double Stay::tail_error(std::size_t ages) const {
  const Ages own = hazards(ages);
  const NegativeBinomialLogs logs(mean_count(*this), dispersion);
  double left = 1;
  for (std::size_t age = 1; age < ages; ++age) left *= own.lasting[age - 1];
  double exact_left = left;
  double error = left;  // less what the two tails have in common
  for (std::size_t count = ages - 1; count < ages + most_terms && std::min(left, exact_left) > 1e-9;
       ++count) {
    const double exact = std::exp(logs(static_cast<double>(count)));
    error -= std::min(exact, left * own.ending.back());
    exact_left -= exact;
    left *= own.lasting.back();
  }
  return error - std::min(left, exact_left);
}

}  // namespace baum::semi_markov
