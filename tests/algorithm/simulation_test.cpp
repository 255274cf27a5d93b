#include "baum/algorithm/simulation.hpp"

#include "baum/algorithm/forecast.hpp"

#include <cmath>
#include <map>

#include "support/reference.hpp"

namespace baum::test {
namespace {

TEST(Sampling, ShortSequencesComeWithTheirProbabilities) {
  const PlainHmm hmm{{0.3, 0.7}, {0.5, 0.2}, {{0.5, 0}, {0.4, 0.4}}, {{0.9, 0.1}, {0.3, 0.7}}};
  constexpr std::size_t count = 100'000;
  std::vector<std::pair<Walk, Values>> drawn;
  Random random(1);
  sample(hmm.model(), count, 3, random, [&](const Sampled& piece) {
    for (std::size_t n = 0; n < piece.states.size(); ++n) {
      if (piece.steps[n] == 0) drawn.emplace_back();
      drawn.back().first.push_back(piece.states[n]);
      drawn.back().second.push_back(piece.observations(0, n));
    }
  });
  ASSERT_EQ(drawn.size(), count);
  std::map<std::pair<Walk, Values>, double> seen;
  for (const auto& sequence : drawn) ++seen[sequence];
  for (const auto& [sequence, times] : seen) {
    const bool has_ended = sequence.first.size() < 3;  // else the cap cut it off
    const double expected =
        count * std::exp(hmm.log_joint(sequence.first, sequence.second, has_ended));
    EXPECT_NEAR(times, expected, 5 * std::sqrt(expected));
  }
}

TEST(Sampling, GaussianColumnsHaveTheirMoments) {
  Random random(2);
  const PlainHmm hmm{{1}, {}, {{1}}, {}, {{3, -1}}, {{4, 0.25}}};
  sample(hmm.model(), 1, 30'000, random, [&](const Sampled& piece) {
    for (std::size_t column = 0; column < 2; ++column) {
      double squares = 0;
      for (const double x : piece.observations.row(column))
        squares += std::pow(x - hmm.means[0][column], 2);
      EXPECT_NEAR(sum(piece.observations.row(column)) / 30'000, hmm.means[0][column], 0.05);
      expect_close(squares / 30'000, hmm.variances[0][column], 0.04);
    }
  });
}

TEST(Forecast, IsFilteringThroughMissingSteps) {
  for_many_seeds(20, [](Random& random) {
    const PlainHmm hmm = PlainHmm::random(3, random);
    const Model model = hmm.model();
    Values x = hmm.simulate(3, random);
    const Dataset data = dataset_for(model, {x}, hmm.width());
    x.resize(6 * hmm.width(), NAN);
    std::size_t horizons = 0;
    forecast(*make<Inference>("scaled"), {model, data, one_thread()}, 3,
             [&](const Outlook& outlook) {
               const Values& states = outlook.states;
               const std::size_t horizon = outlook.horizon;
               const Values all = Enumeration(states.size(), 3 + horizon, [&](const Walk& walk) {
                                    return hmm.log_joint(walk, x, false);
                                  }).marginals();
               expect_close(states, std::span(all).last(states.size()));
               EXPECT_EQ(horizon, ++horizons);
             });
    EXPECT_EQ(horizons, 3);
  });
}

TEST(Forecast, FollowsAStateThatUnderflowedIfNoOtherCanGoOn) {
  const Model model =
      PlainHmm{{0.5, 0.5}, {1, 0.5}, {{0, 0}, {0, 0.5}}, {}, {{0}, {50}}, {{1}, {1}}}.model();
  Values all;
  forecast(*make<Inference>("scaled"), {model, dataset_for(model, {{0}}), one_thread()}, 2,
           [&](const Outlook& outlook) {
             all.insert(all.end(), outlook.states.begin(), outlook.states.end());
           });
  EXPECT_THAT(all, ElementsAre(0, 1, 0, 1));
}

TEST(Forecast, PredictsTheMixtureOfTheStates) {
  const Rows moves = {{0.75, 0.25}, {0.75, 0.25}};
  const auto next = [](const Model& model) {
    Outlook found;
    forecast(*make<Inference>("scaled"), {model, dataset_for(model, {{0}}), one_thread()}, 1,
             [&](const Outlook& outlook) { found = outlook; });
    return found;
  };
  const Outlook numeric = next(PlainHmm{{1, 0}, {}, moves, {}, {{0}, {4}}, {{1}, {5}}}.model());
  expect_close(numeric.means, Values{1});
  expect_close(numeric.deviations, Values{std::sqrt(0.75 * 2 + 0.25 * 14)});
  expect_close(next(PlainHmm{{1, 0}, {}, moves, {{1, 0}, {0.2, 0.8}}}.model()).symbols,
               Values{0.8, 0.2});
}

}  // namespace
}  // namespace baum::test
