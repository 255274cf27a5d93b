// Long sequences, cut into windows, against the same sequences done whole.

#include <cmath>

#include "baum/algorithm/known_paths.hpp"
#include "baum/base/log.hpp"
#include "support/reference.hpp"

namespace baum::test {
namespace {

/// Returns the log, which says which warm-ups held.
std::string expect_exact(const Model& model, const Dataset& data, const std::string& warm_up) {
  const Problem problem(model, data, one_thread());
  const auto cut = make<Inference>(cat("{type: scaled, warm_up: ", warm_up, '}'));
  const auto reference = make<Inference>("log_space");
  set_verbosity(Verbosity::verbose);
  std::string log = notices([&] {
    expect_close(cut->score(problem), reference->score(problem), 1e-11, 1e-10);
    for (const Marginals kind : {Marginals::filtered, Marginals::smoothed}) {
      expect_close(state_marginals(*cut, problem, kind).flat(),
                   state_marginals(*reference, problem, kind).flat(), 1e-8, 1e-55);
    }
    expect_close(cut->expect(problem).flat(), reference->expect(problem).flat(), 1e-8, 1e-7);

    const auto paths =
        make<Decoder>(cat("{type: viterbi, warm_up: ", warm_up, '}'))->decode(problem, *cut);
    const auto best = make<Decoder>("{type: viterbi, warm_up: 0}")->decode(problem, *cut);
    for (std::size_t index = 0; index < data.size(); ++index) {
      const double expected = best[index][0].log_probability.value_or(NAN);
      expect_close(paths[index][0].log_probability.value_or(NAN), expected, 1e-11);
      expect_close(joint_log_probability(problem, index, paths[index][0].states), expected, 1e-11);
    }
  });
  set_verbosity(Verbosity::normal);
  return log;
}

TEST(Windows, AreExactWithSeamsAtAwkwardPlaces) {
  std::string log;
  on_every_target([&] {
    for_many_seeds(40, [&](Random& random) {
      const PlainHmm hmm = PlainHmm::random(6, random);
      std::vector<Values> sequences(1 + random.below(3));
      std::vector<Walk> labels(sequences.size());
      const bool is_labelled = random.below(4) == 0;
      for (std::size_t index = 0; index < sequences.size(); ++index) {
        sequences[index] =
            hmm.simulate(1 + random.below(index == 1 ? 20 : 1500), random, 0.05, &labels[index]);
        for (State& label : labels[index]) label = is_labelled && random.below(9) == 0 ? label : -1;
      }
      const Model model = hmm.model();
      log += expect_exact(model, dataset_for(model, sequences, hmm.width(), labels),
                          cat(1 + random.below(40)));
    });
  });
  EXPECT_THAT(log, AllOf(HasSubstr("held"), HasSubstr("failed")));
}

TEST(Windows, AreUsedWhereAChainForgetsAndNotTriedWhereItNeverDoes) {
  const Rows weak = {{0.49, 0.51}, {0.5, 0.5}, {0.52, 0.48}};
  const auto log_for = [&](const Rows& moves) {
    Random random(1);
    const PlainHmm hmm{{0.5, 0.3, 0.2}, {}, moves, weak};
    const Model model = hmm.model();
    return expect_exact(model, dataset_for(model, {hmm.simulate(9000, random)}), "null");
  };
  EXPECT_THAT(log_for({{0.5, 0.3, 0.2}, {0.3, 0.3, 0.4}, {0.6, 0.3, 0.1}}),
              AllOf(HasSubstr("held"), Not(HasSubstr("failed"))));
  EXPECT_THAT(log_for({{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}), Not(HasSubstr("warm-up")));
  EXPECT_THAT(log_for({{0.9999, 0.0001, 0}, {0, 0.9999, 0.0001}, {0, 0, 1}}),
              Not(HasSubstr("warm-up")));
}

TEST(Windows, AStretchThatRemembersIsCaughtAtItsSeams) {
  Random random(2);
  const PlainHmm hmm{{0.5, 0.5}, {}, {{0.999, 0.001}, {0.002, 0.998}}, {}, {{0}, {6}}, {{1}, {1}}};
  Values x = hmm.simulate(20'000, random);
  std::fill(x.begin() + 10'300, x.begin() + 12'300, NAN);  // between the places that are probed
  const Model model = hmm.model();
  EXPECT_THAT(expect_exact(model, dataset_for(model, {x}), "null"), HasSubstr("failed"));
}

TEST(Windows, HoldWhereWeightsUnderflow) {
  Random random(5);
  const PlainHmm hmm{
      {1, 0, 0},      {}, {{0.9, 0.1, 0}, {0, 0.8, 0.2}, {0.3, 0, 0.7}}, {}, {{0}, {50}, {-50}},
      {{1}, {1}, {1}}};
  Values x = hmm.simulate(20'000, random);
  for (std::size_t step = 0; step < x.size(); step += 37) x[step] = -x[step];  // against the order
  const Model model = hmm.model();
  EXPECT_THAT(expect_exact(model, dataset_for(model, {x}), "null"),
              AllOf(HasSubstr("held"), HasSubstr("wider range")));
}

TEST(Windows, NeedNoWiderRangeForAStateThatOnlyBegins) {
  Random random(7);
  const PlainHmm hmm{{1, 0, 0},
                     {},
                     {{0, 0.5, 0.5}, {0, 0.8, 0.2}, {0, 0.3, 0.7}},
                     {{0.5, 0.5}, {0.2, 0.8}, {0.7, 0.3}}};
  const Model model = hmm.model();
  EXPECT_THAT(expect_exact(model, dataset_for(model, {hmm.simulate(20'000, random)}), "null"),
              AllOf(HasSubstr("held"), Not(HasSubstr("redone"))));
}

// More steps than a pass keeps, so that it goes back in legs.
TEST(Legs, AreExactInEitherArithmetic) {
  Random random(6);
  const PlainHmm mixing = PlainHmm::random({.states = 4, .width = 3, .can_end = false}, random);
  const PlainHmm in_order{
      {1, 0, 0, 0},
      {},
      {{0.9999, 0.0001, 0, 0}, {0, 0.9999, 0.0001, 0}, {0, 0, 0.9999, 0.0001}, {0, 0, 0, 1}},
      mixing.symbols};
  for (const PlainHmm& hmm : {mixing, in_order}) {
    std::vector<Values> sequences;
    for (std::size_t lane = 0; lane < 3; ++lane)
      sequences.push_back(hmm.simulate(50'000 + random.below(9000), random));
    const Model model = hmm.model();
    expect_exact(model, dataset_for(model, sequences), "0");
    expect_exact(model, dataset_for(model, sequences), "300");
  }
}

TEST(Windows, WorkWithCovariatesAndInnerStates) {
  for (const std::string type : {"gated", "aged"}) {
    const Model model =
        model_from(cat("{states: 2, start: [0.2, 0.8], emission: {type: geometric, means: [1, 4]}, "
                       "transition: {type: ",
                       type, ", stay: [[0.9, 0.5], [0.3, 0.6]]}}"));
    Random random(3);
    Values x(6000);
    for (double& value : x) value = std::floor(2 * random.exponential());
    EXPECT_THAT(expect_exact(model, dataset_for(model, {x}, type == "gated" ? 2 : 1), "7"),
                HasSubstr("held"));
  }
}

TEST(Windows, NameTheImpossibleStepOfTheWholeSequence) {
  const Model model =
      PlainHmm{{0.5, 0.5}, {}, {{0.6, 0.4}, {0.4, 0.6}}, {{0.5, 0.5, 0}, {0.9, 0.1, 0}}}.model();
  Values x(5000, 0);
  x[3333] = 2;
  const Dataset data = dataset_for(model, {x});
  EXPECT_EQ(total_score(model, data), log_zero);
  for (const char* decoder : {"viterbi", "posterior"}) {
    EXPECT_THAT(refusal([&] {
                  make<Decoder>(decoder)->decode({model, data, one_thread()},
                                                 *make<Inference>("scaled"));
                }),
                HasSubstr("step 3333"));
  }
}

TEST(Windows, GiveTheSameBitsAtAnyThreadCount) {
  Random random(4);
  const PlainHmm hmm = PlainHmm::random({.states = 3, .is_gaussian = true}, random);
  const Model model = hmm.model();
  const Dataset data = dataset_for(model, {hmm.simulate(100'000, random)}, 2);
  const auto inference = make<Inference>("scaled");
  expect_close(inference->expect({model, data, *make<Executor>("threads", 2)}).flat(),
               inference->expect({model, data, one_thread()}).flat(), 0, 0);
}

}  // namespace
}  // namespace baum::test
