#include <cmath>

#include "support/reference.hpp"

namespace baum::test {
namespace {

std::vector<Values> simulate(const PlainHmm& hmm, std::size_t count, std::size_t steps,
                             Random& random) {
  std::vector<Values> sequences(count);
  for (Values& x : sequences) x = hmm.simulate(steps / 2 + random.below(steps), random, 0.03);
  return sequences;
}

bool is_near(const Model& model, const Model& truth, const Names& tables, double tolerance) {
  return std::ranges::all_of(tables, [&](const std::string& path) {
    return std::ranges::equal(table_of(model, path), table_of(truth, path),
                              [&](double a, double b) { return std::abs(a - b) <= tolerance; });
  });
}

TEST(BaumWelch, OneUpdateMatchesEnumeratedExpectations) {
  for_many_seeds(20, [](Random& random) {
    const PlainHmm hmm = PlainHmm::random(
        {.states = 2, .is_gaussian = true, .width = 1, .can_end = true, .separation = 0.7}, random);
    const Values x = hmm.simulate(8, random);
    const Enumeration all(2, 8, [&](const Walk& walk) { return hmm.log_joint(walk, x); });
    Values means;
    Values variances;
    Values ends;
    for (State state = 0; state < 2; ++state) {
      const auto moment = [&](double centre, int power) {
        return all.expect([&](const Walk& walk) {
          double total = 0;
          for (std::size_t t = 0; t < 8; ++t)
            total += walk[t] == state ? std::pow(x[t] - centre, power) : 0;
          return total;
        });
      };
      means.push_back(moment(0, 1) / moment(0, 0));
      variances.push_back(moment(means.back(), 2) / moment(0, 0));
      ends.push_back(all.expect([&](const Walk& walk) { return walk.back() == state; }) /
                     moment(0, 0));
    }
    const Model start = hmm.model();
    const Model fitted =
        train("{type: baum_welch, max_iterations: 1}", start, dataset_for(start, {x})).model;
    expect_close(table_of(fitted, "emission.means"), means);
    expect_close(table_of(fitted, "emission.variances"), variances, 1e-8);
    expect_close(table_of(fitted, "end"), ends);
  });
}

TEST(BaumWelch, NeverLowersItsObjectiveAndKeepsZeros) {
  for_many_seeds(60, [](Random& random) {
    const PlainHmm hmm = PlainHmm::random(5, random);
    Setting block = hmm.model().save();
    if (random.below(2) == 0)
      block.set("transition", block["transition"]).set("pseudocount", yaml("0.7"));
    if (hmm.means.empty() && random.below(2) == 0)
      block.set("emission", block["emission"]).set("pseudocount", yaml("2"));
    const Model start = model_from(block);
    const Dataset data = dataset_for(start, simulate(hmm, 12, 20, random), hmm.width());
    const Outcome outcome =
        train("{type: baum_welch, max_iterations: 25, tolerance: 0}", start, data);

    const std::vector<Iterate>& history = outcome.chosen().history;
    ASSERT_EQ(history.size(), 26);
    for (std::size_t index = 1; index < history.size(); ++index) {
      EXPECT_GE(history[index].objective, history[index - 1].objective - 1e-8);
    }
    expect_close(history.back().log_likelihood, total_score(outcome.model, data));
    for (const char* path : {"start", "transition.probabilities", "emission.probabilities"}) {
      const Values before = table_of(start, path);
      const Values after = table_of(outcome.model, path);
      for (std::size_t index = 0; index < before.size(); ++index) {
        EXPECT_TRUE(before[index] > 0 || after[index] == 0) << path;
      }
    }
    // What is saved must be a valid model, and the same one.
    EXPECT_EQ(model_from(outcome.model.save()).save(), outcome.model.save());
  });
}

class Recovery : public testing::TestWithParam<const char*> {
 protected:
  static void expect_recovery(const PlainHmm& truth, const PlainHmm& guess, const Names& tables,
                              double tolerance) {
    for_many_seeds(3, [&](Random& random) {
      const Model start = guess.model();
      const Dataset data = dataset_for(start, simulate(truth, 400, 100, random), truth.width());
      for (const std::string& table : tables)
        EXPECT_FALSE(is_near(start, truth.model(), {table}, tolerance));
      EXPECT_TRUE(is_near(train(GetParam(), start, data).model, truth.model(), tables, tolerance));
    });
  }
};

TEST_P(Recovery, OfSymbolsFromAStartThatFailsTheSameTest) {
  expect_recovery({{0.7, 0.3}, {}, {{0.9, 0.1}, {0.2, 0.8}}, {{0.7, 0.2, 0.1}, {0.1, 0.3, 0.6}}},
                  {{0.5, 0.5}, {}, {{0.6, 0.4}, {0.4, 0.6}}, {{0.4, 0.3, 0.3}, {0.3, 0.3, 0.4}}},
                  {"transition.probabilities", "emission.probabilities"}, 0.03);
}

TEST_P(Recovery, OfGaussiansFromAStartThatFailsTheSameTest) {
  expect_recovery(
      {{0.7, 0.3}, {}, {{0.9, 0.1}, {0.3, 0.7}}, {}, {{0, 5}, {2, 4}}, {{1, 0.5}, {0.4, 1}}},
      {{0.5, 0.5}, {}, {{0.5, 0.5}, {0.5, 0.5}}, {}, {{-1, 3}, {3, 3}}, {{3, 3}, {3, 3}}},
      {"transition.probabilities", "emission.means", "emission.variances"}, 0.07);
}

INSTANTIATE_TEST_SUITE_P(Trainers, Recovery,
                         testing::Values("baum_welch", "online_em",
                                         "{type: online_em, batch_size: 1, max_iterations: 6}"),
                         [](const auto& given) { return std::to_string(given.index); });

TEST(OnlineEm, WithOneBatchIsBaumWelch) {
  Random random(3);
  const PlainHmm hmm = PlainHmm::random({.states = 3, .is_gaussian = true}, random);
  const Model start = hmm.model();
  const Dataset data = dataset_for(start, simulate(hmm, 10, 30, random), 2);
  expect_close(
      table_of(train("{type: online_em, max_iterations: 3, tolerance: 0}", start, data).model,
               "emission.variances"),
      table_of(train("{type: baum_welch, max_iterations: 3, tolerance: 0}", start, data).model,
               "emission.variances"));
}

TEST(OnlineEm, KeepsSymbolsThatABatchLacks) {
  const Model start = model_from("{states: 2, emission: categorical}");
  std::vector<Values> sequences(50, {0, 1, 0, 1});
  sequences[17] = {0, 2, 1};
  const Dataset data = dataset_for(start, sequences);
  EXPECT_GT(
      total_score(train("{type: online_em, batch_size: 1, restarts: 1}", start, data).model, data),
      -100);
}

TEST(Gaussian, StatisticsFollowTheMeansThroughAnUpdate) {
  Random random(4);
  const PlainHmm hmm{{1}, {}, {{1}}, {}, {{3}}, {{2}}};
  Model model = PlainHmm{{1}, {}, {{1}}, {}, {{-4}}, {{1}}}.model();
  const Dataset data = dataset_for(model, simulate(hmm, 3, 50, random));
  model.adapt(data);
  const auto inference = make<Inference>("scaled");
  Statistics rebased = inference->expect({model, data, one_thread()});
  Update update;
  model.update(rebased, update);
  expect_close(rebased.emission(), inference->expect({model, data, one_thread()}).emission(), 1e-10,
               1e-9);
}

const std::vector<Values> tagged = {{0, 1, 1}, {0, 0, 0}};
const std::vector<Walk> tags = {{0, 0, 1}, {1, 0, 0}};

Model counted(const std::string& block) {
  const Model model = model_from(block);
  return train("supervised", model, dataset_for(model, tagged, 1, tags)).model;
}

TEST(Supervised, GivesRawFrequenciesWithoutPseudocounts) {
  const Model model = counted(
      "{states: 2, end: true, transition: {pseudocount: 0}, emission: {type: categorical, "
      "pseudocount: 0}}");
  EXPECT_THAT(table_of(model, "start"), ElementsAre(0.5, 0.5));
  EXPECT_THAT(table_of(model, "transition.probabilities"), ElementsAre(0.5, 0.25, 0.5, 0));
  EXPECT_THAT(table_of(model, "end"), ElementsAre(0.25, 0.5));
  EXPECT_THAT(table_of(model, "emission.probabilities"), ElementsAre(0.75, 0.25, 0.5, 0.5));
}

TEST(Supervised, SmoothsByDefaultButNotWhatTheUserForbade) {
  expect_close(table_of(counted("{states: 2, emission: categorical}"), "transition.probabilities"),
               Values{2.1 / 3.2, 1.1 / 3.2, 1.1 / 1.2, 0.1 / 1.2});
  EXPECT_EQ(table_of(counted("{states: 2, transition: {probabilities: [[0.5, 0.5], [1, 0]]}, "
                             "emission: categorical}"),
                     "transition.probabilities")[3],
            0);
}

TEST(Supervised, RefusesLabelsThatAreAbsentOrForbidden) {
  EXPECT_THAT(
      refusal([] {
        counted(
            "{states: 2, transition: {probabilities: [[1, 0], [1, 0]]}, emission: categorical}");
      }),
      AllOf(HasSubstr("and its labels"), HasSubstr("step 2")));
  const Model model = model_from("{states: 2, emission: categorical}");
  EXPECT_THAT(refusal([&] { train("supervised", model, dataset_for(model, tagged)); }),
              HasSubstr("data.labels"));
  EXPECT_THAT(refusal([&] {
                train("supervised", model, dataset_for(model, tagged, 1, {{0, 0, 1}, {1, -1, 0}}));
              }),
              HasSubstr("step 1 of sequence '1' has no label"));
}

TEST(Supervised, FindsNarrowStatesThatLieFarApart) {
  const Model model = model_from("{states: 2, emission: gaussian}");
  const Dataset data = dataset_for(model, {{-1e-4, 1e-4, 1e9 - 1, 1e9 + 1}}, 1, {{0, 0, 1, 1}});
  expect_close(table_of(train("supervised", model, data).model, "emission.variances"),
               Values{1e-8, 1}, 1e-6, 0);
}

TEST(BaumWelch, AFewLabelsDecideWhichStateIsWhich) {
  for_many_seeds(6, [](Random& random) {
    const PlainHmm truth{{0.5, 0.5}, {}, {{0.9, 0.1}, {0.1, 0.9}}, {}, {{5}, {0}}, {{1}, {1}}};
    Walk labels;
    const Values x = truth.simulate(1000, random, 0, &labels);
    for (std::size_t step = 0; step < labels.size(); ++step)
      labels[step] = step % 200 == 7 ? labels[step] : -1;
    const Model model = model_from("{states: 2, emission: gaussian}");
    expect_close(table_of(train("baum_welch", model, dataset_for(model, {x}, 1, {labels})).model,
                          "emission.means"),
                 Values{5, 0}, 0, 0.3);
  });
}

TEST(Defaults, DoAsWellAsEmStartedFromTheTruth) {
  const std::vector<PlainHmm> truths = {
      {{0.5, 0.5},
       {},
       {{0.998, 0.002}, {0.002, 0.998}},
       {{0.3, 0.3, 0.2, 0.2}, {0.15, 0.2, 0.3, 0.35}}},
      {{0.5, 0.5}, {}, {{0.1, 0.9}, {0.8, 0.2}}, {{0.6, 0.3, 0.05, 0.05}, {0.05, 0.1, 0.45, 0.4}}},
      {{0.5, 0.5}, {}, {{0.98, 0.02}, {0.02, 0.98}}, {}, {{0}, {0}}, {{1}, {6}}},
      {{1, 0, 0},
       {},
       {{0.9, 0.09, 0.01}, {0.1, 0.89, 0.01}, {0.3, 0.3, 0.4}},
       {},
       {{0}, {3}, {40}},
       {{1}, {1}, {1}}}};
  for_many_seeds(2, [&](Random& random) {
    for (const PlainHmm& truth : truths) {
      const Model blank =
          model_from(cat("{states: ", truth.start.size(),
                         ", emission: ", truth.means.empty() ? "categorical" : "gaussian", '}'));
      const std::vector<Values> x = {truth.simulate(4000, random)};
      const Dataset data = dataset_for(blank, x);
      const Model informed =
          train("baum_welch", truth.model(), dataset_for(truth.model(), x)).model;
      EXPECT_GT(total_score(train("baum_welch", blank, data, random.below(999)).model, data),
                total_score(informed, data) - 4);
    }
  });
}

}  // namespace
}  // namespace baum::test
