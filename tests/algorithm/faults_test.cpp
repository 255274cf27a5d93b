// Inputs on which other HMM tools crash, or answer wrongly without a sign.

#include <cmath>

#include "support/reference.hpp"

namespace baum::test {
namespace {

/// Two unit-variance Gaussian states.
PlainHmm two_gaussians(double second_mean, double stay = 0.9) {
  return {{0.5, 0.5},           {},        {{stay, 1 - stay}, {1 - stay, stay}}, {},
          {{0}, {second_mean}}, {{1}, {1}}};
}

/// Alone and among 39 harmless companions, so that both the one-lane and the wide path meet it.
void expect_score(const PlainHmm& hmm, const Values& x, double expected, double relative = 1e-13) {
  const Model model = hmm.model();
  on_every_target([&] {
    for (const char* name : {"scaled", "log_space"}) {
      for (const std::size_t count : {1, 40}) {
        std::vector<Values> sequences(count, Values(x.size(), hmm.means[1][0]));
        sequences[count / 2] = x;
        const Dataset data = dataset_for(model, sequences);
        expect_close(make<Inference>(name)->score({model, data, one_thread()})[count / 2], expected,
                     relative);
      }
    }
  });
}

Outcome fit_to(const Model& model, const Values& x, const std::string& trainer = "baum_welch",
               std::size_t width = 1) {
  return train(trainer, model, dataset_for(model, {x}, width));
}

const Model& blank_gaussians() {
  static const Model model = model_from("{states: 2, emission: gaussian}");
  return model;
}

TEST(Outliers, EraseNothingEvenIfTheirBestStateCannotBeReached) {
  const Model model =
      PlainHmm{{0.1, 0.9, 0},  {}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {}, {{0}, {0}, {0}},
               {{1}, {1}, {4}}}
          .model();
  for (const std::size_t count : {1, 9}) {
    const Dataset data = dataset_for(model, std::vector(count, Values{0, 1e9, 0, 1e20, 0}));
    const Problem problem(model, data, one_thread());
    for (const char* const name : {"scaled", "log_space"}) {
      for (const Marginals kind : {Marginals::filtered, Marginals::smoothed}) {
        const Matrix marginals = state_marginals(*make<Inference>(name), problem, kind);
        for (std::size_t row = 0; row < marginals.rows(); ++row)
          expect_close(marginals.row(row), Values{0.1, 0.9, 0});
      }
    }
    EXPECT_THAT(make<Decoder>("viterbi")->decode(problem, *make<Inference>("scaled"))[0][0].states,
                ElementsAre(1, 1, 1, 1, 1));
  }
}

TEST(Underflow, AnOutlier) { expect_score(two_gaussians(1), {0, 50}, -1203.4681695234956); }

TEST(Underflow, TheLikeliestEmissionIsUnreachable) {
  PlainHmm hmm = two_gaussians(50);
  hmm.start = {1, 0};
  expect_score(hmm, {50}, -1250.9189385332047);
}

TEST(Underflow, TheBestPathVanishesAtTheFirstStep) {
  expect_score(two_gaussians(50, 1), {0, 50, 50}, -1253.449962780174);
}

TEST(Underflow, TheBestPathVanishesSlowly) {
  Values x(100, 0);
  x.resize(300, 5);
  // All but e^-1250 of the likelihood is the path that stays at mean 5: -1526.37.
  expect_score(two_gaussians(5, 1), x, std::log(0.5) - 100 * 12.5 - 150 * std::log(2 * M_PI));
}

TEST(Underflow, OnlyAnUnlikelyStateMayEnd) {
  PlainHmm hmm = two_gaussians(50);
  hmm.end = {0, 0.1};
  hmm.moves[1][1] = 0.8;
  expect_score(hmm, {0}, -1250.9189385332047 + std::log(0.5 * 0.1));
}

TEST(ImpossibleSequences, ScoreMinusInfinityAndOtherwiseNameTheStep) {
  const Model model = PlainHmm{{1, 0}, {}, {{1, 0}, {0, 1}}, {{1, 0}, {0, 1}}}.model();
  std::vector<Values> sequences(12, Values(20, 0));
  sequences[5][17] = 1;
  const Dataset data = dataset_for(model, sequences);
  const Problem problem(model, data, one_thread());
  const auto names_the_step = AllOf(HasSubstr("sequence '5'"), HasSubstr("step 17"));
  for (const char* name : {"scaled", "log_space"}) {
    const auto inference = make<Inference>(name);
    EXPECT_EQ(inference->score(problem)[4], 0);
    EXPECT_EQ(inference->score(problem)[5], log_zero);
    for (const Marginals kind : {Marginals::filtered, Marginals::smoothed}) {
      EXPECT_THAT(refusal([&] { state_marginals(*inference, problem, kind); }), names_the_step);
    }
    for (const char* decoder : {"viterbi", "posterior"}) {
      EXPECT_THAT(refusal([&] { make<Decoder>(decoder)->decode(problem, *inference); }),
                  names_the_step);
    }
    EXPECT_THAT(refusal([&] { train("baum_welch", model, data, 0, name); }), names_the_step);
  }
}

TEST(ImpossibleSequences, IncludeThoseThatCannotEnd) {
  const Model model = PlainHmm{{1, 0}, {0, 0.5}, {{0, 1}, {0, 0.5}}, {{1}, {1}}}.model();
  const Dataset data = dataset_for(model, {{0}});
  const auto inference = make<Inference>("scaled");
  EXPECT_EQ(total_score(model, data), log_zero);
  for (const char* decoder : {"viterbi", "posterior"}) {
    EXPECT_THAT(
        refusal([&] { make<Decoder>(decoder)->decode({model, data, one_thread()}, *inference); }),
        HasSubstr("can end"));
  }
}

TEST(Symbols, OutsideTheAlphabetAreNamedOrMissing) {
  const std::string block =
      "{states: 1, start: [1], transition: {probabilities: [[1]]}, "
      "emission: {type: categorical, probabilities: [[0.25, 0.75]], unknown: ";
  for (const double symbol : {2, -1}) {
    EXPECT_THAT(refusal([&] { dataset_for(model_from(block + "error}}"), {{0}, {1, 0, symbol}}); }),
                AllOf(HasSubstr(quote(cat(symbol))), HasSubstr("sequence 1, step 2"),
                      HasSubstr("unknown: missing")));
  }
  const Model lenient = model_from(block + "missing}}");
  expect_close(total_score(lenient, dataset_for(lenient, {{0, -1, 7}})), std::log(0.25));
}

TEST(MissingValues, KeepTheirStep) {
  const PlainHmm hmm = two_gaussians(1);
  const Values x = {0, NAN, NAN, 1};
  expect_score(hmm, x, Enumeration(2, 4, [&](const Walk& walk) {
                         return hmm.log_joint(walk, x);
                       }).log_total);
}

TEST(DegenerateFits, AnEmptyStateKeepsItsValuesAndIsNamed) {
  const std::string log = notices([] {
    const Model fitted = fit_to(two_gaussians(1000).model(), {0, 0.1, -0.1, 0.2}).model;
    expect_close(table_of(fitted, "emission.means"), Values{0.05, 1000});
    expect_close(table_of(fitted, "emission.variances"), Values{0.0125, 1});
    expect_close(table_of(fitted, "transition.probabilities"), Values{1, 0, 0.1, 0.9});
  });
  EXPECT_THAT(log, HasSubstr("no data falls to state 1"));
}

TEST(DegenerateFits, AStateSeenOnlyAtTheLastStepKeepsItsRow) {
  const Model model = PlainHmm{{0.5, 0.5}, {}, {{0.5, 0.5}, {0.3, 0.7}}, {{1, 0}, {0, 1}}}.model();
  expect_close(table_of(fit_to(model, {0, 0, 1}).model, "transition.probabilities"),
               Values{0.5, 0.5, 0.3, 0.7});
}

TEST(DegenerateFits, AFloorFollowsTheUnitsAndIsReported) {
  Values floors;
  for (const double unit : {1.0, 1e-6}) {
    const std::string log = notices([&] {
      floors.push_back(
          table_of(fit_to(blank_gaussians(), Values(20, 3 * unit)).model, "emission.variances")[0] /
          unit / unit);
    });
    EXPECT_THAT(log, HasSubstr("floor"));
  }
  EXPECT_GT(floors[0], 0);
  expect_close(floors[1], floors[0]);
}

TEST(DegenerateFits, AConstantColumnLeavesTheOthersAlone) {
  Random random(2);
  const Values x = two_gaussians(4).simulate(300, random);
  Values padded;
  for (const double value : x) padded.insert(padded.end(), {value, 7.3, 2 * value});
  Values doubled;
  for (const double value : x) doubled.insert(doubled.end(), {value, 2 * value});
  const Values with =
      table_of(fit_to(blank_gaussians(), padded, "baum_welch", 3).model, "emission.variances");
  const Values without =
      table_of(fit_to(blank_gaussians(), doubled, "baum_welch", 2).model, "emission.variances");
  expect_close(Values{with[0], with[2], with[3], with[5]}, without, 1e-3);
}

TEST(DegenerateFits, TheFloorNeverTouchesRealSpread) {
  Random random(3);
  Values x;
  for (int step = 0; step < 600; ++step)
    x.push_back(step / 50 % 2 == 0 ? 1e-4 * random.normal() : 1e6 + 100 * random.normal());
  const Outcome outcome = fit_to(blank_gaussians(), x);
  expect_close(table_of(outcome.model, "emission.variances"), Values{1e-8, 1e4}, 0.3, 0);
  EXPECT_TRUE(outcome.last_update.floored.empty());
}

TEST(DegenerateFits, ARestartThatCollapsesRanksLast) {
  Random random(5);
  Values x = two_gaussians(3).simulate(300, random);
  for (std::size_t step = 0; step < 100; ++step) x[step] += 7;
  for (std::size_t step = 110; step < x.size(); step += 8) x[step] = -6;
  const Outcome outcome =
      fit_to(model_from("{states: 3, emission: gaussian}"), x, "{type: baum_welch, restarts: 40}");
  EXPECT_THAT(table_of(outcome.model, "emission.variances"), testing::Each(testing::Gt(1e-3)));
  EXPECT_TRUE(std::ranges::any_of(outcome.restarts, [&](const Restart& restart) {
    return restart.floors > 0 &&
           restart.history.back().objective > outcome.chosen().history.back().objective;
  }));
}

TEST(DegenerateFits, DataWithNoTransitionsIsRefused) {
  EXPECT_THAT(refusal([] {
                train("baum_welch", blank_gaussians(),
                      dataset_for(blank_gaussians(), {{1}, {2}, {3}}));
              }),
              HasSubstr("data.join_lines=true"));
}

TEST(Units, ScalingOrShiftingTheDataGivesTheSameModel) {
  Random random(6);
  const Values x = two_gaussians(4).simulate(500, random);
  const Model plain = fit_to(blank_gaussians(), x).model;
  for (const auto& [scale, shift] : {std::pair(1e-6, 0.0), {1e8, 0.0}, {1.0, 1e9}}) {
    Values moved = x;
    for (double& value : moved) value = value * scale + shift;
    const Model fitted = fit_to(blank_gaussians(), moved).model;
    Values variances = table_of(fitted, "emission.variances");
    for (double& variance : variances) variance /= scale * scale;
    expect_close(variances, table_of(plain, "emission.variances"), 1e-3);
  }
}

TEST(Units, AStartFarFromTheDataDoesNotCostTheVariance) {
  const Model start = PlainHmm{{1}, {}, {{1}}, {}, {{0}}, {{1}}}.model();
  const Outcome outcome = fit_to(start, {1e9 - 2, 1e9 + 2, 1e9 - 2, 1e9 + 2});
  expect_close(table_of(outcome.model, "emission.variances"), Values{4});
}

TEST(Stopping, HasItsOwnReasons) {
  Random random(7);
  const Values x = two_gaussians(3).simulate(200, random);
  const Model start = two_gaussians(1).model();
  EXPECT_EQ(fit_to(start, x).chosen().stop_reason, "converged");
  const Outcome capped = fit_to(start, x, "{type: baum_welch, max_iterations: 2}");
  EXPECT_EQ(capped.chosen().stop_reason, "max_iterations");
  EXPECT_EQ(capped.iterations(), 2);
  EXPECT_EQ(fit_to(start, x, "{type: scripted, script: sinking}").chosen().stop_reason,
            "objective_fell");
}

TEST(Stopping, WatchesThePenalisedObjective) {
  // Started at the maximum likelihood, a prior can only lower the likelihood.
  const Model start = model_from(
      "{states: 1, start: [1], transition: {probabilities: [[1]]}, "
      "emission: {type: categorical, probabilities: [[0.75, 0.25]], pseudocount: 2}}");
  const Outcome outcome = fit_to(start, {0, 0, 0, 1});
  EXPECT_EQ(outcome.chosen().stop_reason, "converged");
  EXPECT_LT(outcome.chosen().history.back().log_likelihood,
            outcome.chosen().history[0].log_likelihood);
  expect_close(table_of(outcome.model, "emission.probabilities"), Values{5.0 / 8, 3.0 / 8});
}

TEST(Restarts, OneThatFailsDoesNotEndTheRun) {
  const Outcome outcome =
      fit_to(blank_gaussians(), {1, 2, 4, 3}, "{type: scripted, script: fragile}");
  EXPECT_GT(std::ranges::count(outcome.restarts, "failed", &Restart::stop_reason), 0);
  EXPECT_EQ(outcome.chosen().stop_reason, "max_iterations");
}

TEST(GivenValues, AreTheStartAndAnySubsetCanBeFrozen) {
  const Names tables = {"start", "end", "transition.probabilities", "emission.means",
                        "emission.variances"};
  Random random(8);
  const PlainHmm hmm =
      PlainHmm::random({.states = 3, .is_gaussian = true, .can_end = true}, random);
  const Dataset data =
      dataset_for(hmm.model(), {hmm.simulate(150, random), hmm.simulate(90, random)}, 2);
  EXPECT_EQ(train("{type: baum_welch, max_iterations: 0}", hmm.model(), data).model.save(),
            hmm.model().save());
  for (unsigned subset = 0; subset < 32; ++subset) {
    Names frozen;
    for (std::size_t index = 0; index < tables.size(); ++index) {
      if ((subset >> index & 1) != 0) frozen.push_back(tables[index]);
    }
    Setting block = hmm.model().save();
    block.set("frozen", Setting::list(frozen));
    const Outcome outcome = train("{type: baum_welch, max_iterations: 8}", model_from(block), data);
    EXPECT_NE(outcome.chosen().stop_reason, "objective_fell");
    for (const std::string& table : tables) {
      // Frozen rows leave the end nothing to be but what it was.
      const bool is_held =
          std::ranges::contains(frozen, table) || (table == "end" && (subset & 4) != 0);
      EXPECT_EQ(table_of(outcome.model, table) == table_of(hmm.model(), table), is_held)
          << table << ' ' << subset;
    }
    EXPECT_NO_THROW(model_from(outcome.model.save()));
  }
}

TEST(GivenValues, GivenMeansGetSensibleVariances) {
  Random random(9);
  const Model model = model_from(
      "{states: 2, emission: {type: gaussian, means: [5, 0]}, frozen: [emission.means]}");
  const Model fitted = fit_to(model, two_gaussians(5).simulate(2000, random)).model;
  EXPECT_THAT(table_of(fitted, "emission.means"), ElementsAre(5, 0));
  expect_close(table_of(fitted, "emission.variances"), Values{1, 1}, 0.2);
}

TEST(Repeatability, TheSameBitsAtAnyThreadCount) {
  Random random(10);
  const PlainHmm hmm = PlainHmm::random({.states = 3, .is_gaussian = true}, random);
  std::vector<Values> sequences(400);
  for (Values& x : sequences) x = hmm.simulate(1 + random.below(120), random);
  const Model blank = model_from("{states: 3, emission: gaussian}");
  const Dataset data = dataset_for(blank, sequences, 2);
  for (const char* name : {"{type: baum_welch, max_iterations: 15, restarts: 3}",
                           "{type: online_em, max_iterations: 3, restarts: 1, batch_size: 200}"}) {
    const auto fitted = [&](std::size_t threads) {
      return fit(*make<Trainer>(name), blank,
                 {data, *make<Inference>("scaled"), *make<Executor>("threads", threads), Random(1)})
          .model.save();
    };
    const Setting first = fitted(1);
    for (const std::size_t threads : {1, 2, 2, 8}) EXPECT_EQ(fitted(threads), first);
  }
}

TEST(Repeatability, UnnamedStatesComeOutInOneOrder) {
  Random random(11);
  const Dataset data = dataset_for(blank_gaussians(), {two_gaussians(-4).simulate(300, random)});
  for (int seed = 0; seed < 8; ++seed) {
    const Outcome outcome = train("{type: baum_welch, restarts: 1}", blank_gaussians(), data, seed);
    expect_close(table_of(outcome.model, "emission.means"), Values{-4, 0}, 0, 0.3);
    expect_close(total_score(outcome.model, data), outcome.chosen().history.back().log_likelihood);
  }
}

}  // namespace
}  // namespace baum::test
