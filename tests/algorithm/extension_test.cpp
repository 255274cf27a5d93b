// Sparse, covariate-driven and expanded-state transitions, new families and abilities, and several
// processes, each as a plugin that the shipped algorithms have never heard of.

#include <cmath>

#include "baum/algorithm/simulation.hpp"
#include "support/reference.hpp"

namespace baum::test {
namespace {

const Rows staying = {{0.9, 0.5}, {0.3, 0.6}, {0.7, 0.2}};
const Values means = {0.5, 4, 12};

class StrangeTransition : public testing::TestWithParam<std::string> {
 protected:
  static std::size_t width() { return GetParam() == "gated" ? 2 : 1; }

  static Model model() {
    return model_from(
        cat("{states: 3, start: [0.2, 0.3, 0.5], emission: {type: geometric, means: [0.5, 4, 12]}, "
            "transition: {type: ",
            GetParam(), ", stay: [[0.9, 0.5], [0.3, 0.6], [0.7, 0.2]]}}"));
  }

  static std::size_t regime(const Walk& walk, const Values& x, std::size_t step) {
    if (GetParam() == "gated") return x[2 * step + 1] > 0 ? 1 : 0;
    return GetParam() == "aged" && step >= 2 && walk[step - 1] == walk[step - 2] ? 1 : 0;
  }

  static double log_joint(const Walk& walk, const Values& x) {
    double total = std::log(Values{0.2, 0.3, 0.5}[walk[0]]);
    for (std::size_t step = 0; step < walk.size(); ++step) {
      const double success = 1 / (1 + means[walk[step]]);
      total += std::log(success * std::pow(1 - success, x[step * width()]));
      if (step == 0) continue;
      const double p = staying[walk[step - 1]][regime(walk, x, step)];
      total += std::log(walk[step] == walk[step - 1]             ? p
                        : walk[step] == (walk[step - 1] + 1) % 3 ? 1 - p
                                                                 : 0);
    }
    return total;
  }

  static std::vector<Values> noise(std::size_t count, std::size_t longest, Random& random) {
    std::vector<Values> sequences(count);
    for (Values& x : sequences) {
      for (std::size_t left = 1 + random.below(longest); left > 0; --left) {
        x.push_back(std::floor(5 * random.exponential()));
        if (width() == 2) x.push_back(random.normal());
      }
    }
    return sequences;
  }
};

TEST_P(StrangeTransition, InferenceAndDecodingAgreeWithEnumeration) {
  Random random(1);
  const std::vector<Values> sequences = noise(40, 5, random);
  const Model hmm = model();
  const Dataset data = dataset_for(hmm, sequences, width());
  const Problem problem(hmm, data, one_thread());
  for (const char* name : {"scaled", "log_space"}) {
    const auto inference = make<Inference>(name);
    const Values scores = inference->score(problem);
    const auto paths = make<Decoder>("viterbi")->decode(problem, *inference);
    Values marginals;
    for (std::size_t index = 0; index < data.size(); ++index) {
      const Enumeration all(3, data[index].length,
                            [&](const Walk& walk) { return log_joint(walk, sequences[index]); });
      expect_close(scores[index], all.log_total);
      expect_close(log_joint(paths[index][0].states.unpacked(), sequences[index]), all.log_best);
      std::ranges::copy(all.marginals(), std::back_inserter(marginals));
    }
    expect_close(state_marginals(*inference, problem, Marginals::smoothed).flat(), marginals);
  }
}

TEST_P(StrangeTransition, EmIsTheSameInLanesAndNeverFalls) {
  Random random(2);
  const Dataset data = dataset_for(model(), noise(40, 70, random), width());
  const std::string trainer = "{type: baum_welch, max_iterations: 6}";
  const Outcome scaled = train(trainer, model(), data);
  EXPECT_EQ(scaled.chosen().stop_reason, "max_iterations");
  expect_close(table_of(scaled.model, "transition.stay"),
               table_of(train(trainer, model(), data, 0, "log_space").model, "transition.stay"));
}

TEST_P(StrangeTransition, CountingFollowsTheLabels) {
  const Walk walk = {0, 0, 0, 1, 2, 0, 1, 1, 2, 0, 0, 1};
  Values x;
  for (std::size_t step = 0; step < walk.size() * width(); ++step)
    x.push_back(step % 3 == 0 ? 0 : 2);
  Values stays(2);
  Values visits(2);
  for (std::size_t step = 1; step < walk.size(); ++step) {
    visits[regime(walk, x, step)] += walk[step - 1] == 0;
    stays[regime(walk, x, step)] += walk[step - 1] == 0 && walk[step] == 0;
  }
  const Values fitted =
      table_of(train("supervised", model(), dataset_for(model(), {x}, width(), {walk})).model,
               "transition.stay");
  expect_close(fitted[0], stays[0] / visits[0]);
  expect_close(fitted[1], visits[1] > 0 ? stays[1] / visits[1] : staying[0][1]);
}

INSTANTIATE_TEST_SUITE_P(Plugins, StrangeTransition, testing::Values("ring", "gated", "aged"),
                         [](const auto& given) { return given.param; });

TEST(StrangeEmission, IsRecoveredWithNoStartingValuesOfItsOwn) {
  const Model truth = model_from(
      "{states: 2, start: [1, 0], transition: {type: aged, stay: [[0.9, 0.95], [0.9, 0.95]]}, "
      "emission: {type: geometric, means: [1, 9]}}");
  Values x;
  Random random(3);
  sample(truth, 1, 20'000, random, [&](const Sampled& piece) {
    std::ranges::copy(piece.observations.flat(), std::back_inserter(x));
  });
  const Model blank = model_from("{states: 2, emission: geometric}");
  expect_close(
      table_of(train("baum_welch", blank, dataset_for(blank, {x})).model, "emission.means"),
      Values{1, 9}, 0.08);
}

TEST(StrangeEmission, CountColumnsRefuseFractionsAndNegatives) {
  const Model model = model_from("{states: 2, emission: geometric}");
  for (const double bad : {2.5, -1.0}) {
    EXPECT_THAT(refusal([&] { dataset_for(model, {{1, bad}}); }),
                AllOf(HasSubstr("step 1"), HasSubstr("not a count")));
  }
}

TEST(Abilities, AreFoundOrRefusedNamingBothSides) {
  const auto decoder = make<Decoder>("whole_spans");
  EXPECT_THAT(refusal([&] { decoder->check(model_from("{states: 2, emission: gaussian}")); }),
              HasSubstr("whole_spans needs scores of spans, which gaussian does not offer"));
  const Model model = model_from(
      "{states: 2, start: [1, 0], transition: {type: ring, stay: [1, 1]}, emission: {type: "
      "geometric, means: [1, 9]}}");
  EXPECT_THAT(decoder
                  ->decode({model, dataset_for(model, {{0, 30}}), one_thread()},
                           *make<Inference>("scaled"))[0][0]
                  .states,
              ElementsAre(1, 1));
}

TEST(Processes, TwoSharesFitAsTheirUnionDoes) {
  Random random(4);
  const PlainHmm hmm = PlainHmm::random({.states = 3, .width = 4}, random);
  Setting block = hmm.model().save();
  block.set("emission", block["emission"])
      .set("pseudocount", yaml("5"));  // so that the amount of data matters
  const Model model = model_from(block);
  const Values x = hmm.simulate(80, random);
  const std::string trainer = "{type: baum_welch, max_iterations: 5}";
  const Outcome shared = fit(
      *make<Trainer>(trainer), model,
      {dataset_for(model, {x}), *make<Inference>("scaled"), *make<Executor>("twins"), Random(0)});
  const Outcome whole = train(trainer, model, dataset_for(model, {x, x}));
  expect_close(table_of(shared.model, "emission.probabilities"),
               table_of(whole.model, "emission.probabilities"));
  expect_close(shared.chosen().history.back().log_likelihood,
               whole.chosen().history.back().log_likelihood);
}

}  // namespace
}  // namespace baum::test
