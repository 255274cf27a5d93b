// The chain of trust: enumeration checks log_space, and log_space checks scaled.

#include <cmath>

#include "baum/base/log.hpp"
#include "support/reference.hpp"

namespace baum::test {
namespace {

Enumeration enumerate(const PlainHmm& hmm, const Values& x, std::size_t steps, bool ends = true) {
  return {hmm.start.size(), steps, [&](const Walk& walk) { return hmm.log_joint(walk, x, ends); }};
}

void expect_same_answers(const Problem& problem) {
  const auto scaled = make<Inference>("scaled");
  const auto reference = make<Inference>("log_space");
  expect_close(scaled->score(problem), reference->score(problem));
  for (const Marginals kind : {Marginals::filtered, Marginals::smoothed}) {
    expect_close(state_marginals(*scaled, problem, kind).flat(),
                 state_marginals(*reference, problem, kind).flat(), 1e-8, 1e-55);
  }
  expect_close(scaled->expect(problem).flat(), reference->expect(problem).flat(), 1e-8, 1e-7);
}

TEST(LogSpace, AgreesWithEnumeration) {
  const auto inference = make<Inference>("log_space");
  for_many_seeds(150, [&](Random& random) {
    const PlainHmm hmm = PlainHmm::random(4, random);
    const std::size_t steps = 1 + random.below(5);
    const Values x = hmm.simulate(steps, random, 0.15);
    const Model model = hmm.model();
    const Dataset data = dataset_for(model, {x}, hmm.width());
    const Problem problem(model, data, one_thread());
    const Enumeration all = enumerate(hmm, x, steps);

    expect_close(inference->score(problem)[0], all.log_total);
    expect_close(state_marginals(*inference, problem, Marginals::smoothed).flat(), all.marginals());
    const Matrix filtered = state_marginals(*inference, problem, Marginals::filtered);
    for (std::size_t step = 0; step < steps; ++step) {
      const Values so_far = enumerate(hmm, x, step + 1, false).marginals();
      expect_close(filtered.row(step), std::span(so_far).last(all.states));
    }

    Statistics statistics = inference->expect(problem);
    Values moves;
    for (std::size_t edge = 0; edge < all.states * all.states; ++edge) {
      moves.push_back(all.expect([&](const Walk& walk) {
        double uses = 0;
        for (std::size_t t = 1; t < steps; ++t) uses += walk[t - 1] * all.states + walk[t] == edge;
        return uses;
      }));
    }
    const Values marginals = all.marginals();
    expect_close(statistics.transition().moves, moves);
    expect_close(statistics.transition().start, std::span(marginals).first(all.states));
    expect_close(statistics.transition().end, std::span(marginals).last(all.states));
  });
}

TEST(LogSpace, ForwardAndBackwardGiveTheSameLikelihood) {
  for_many_seeds(40, [](Random& random) {
    const PlainHmm hmm = PlainHmm::random(6, random);
    const Values x = hmm.simulate(1 + random.below(200), random, 0.1);
    const Model model = hmm.model();
    const Dataset data = dataset_for(model, {x}, hmm.width());
    const Trellis trellis = make<Inference>("log_space")->trellis({model, data, one_thread()}, 0);
    const double forward = total_score(model, data);

    double backward = log_zero;
    for (State state = 0; state < std::ssize(hmm.start); ++state) {
      backward = log_add(backward, hmm.log_joint({state}, x, false) + trellis.backward(0, state));
    }
    expect_close(backward, forward);
    for (std::size_t step = 0; step < data.steps(); ++step) {
      double joined = log_zero;
      for (std::size_t state = 0; state < hmm.start.size(); ++state) {
        joined = log_add(joined, trellis.forward(step, state) + trellis.backward(step, state));
      }
      expect_close(joined, forward);
    }
  });
}

TEST(Scaled, AgreesWithLogSpaceOnEveryTarget) {
  on_every_target([] {
    for_many_seeds(50, [](Random& random) {
      const PlainHmm hmm = PlainHmm::random(random.below(4) == 0 ? 21 : 6, random);
      // From one sequence to several batches, short and over many chunks, some with labels.
      const bool is_labelled = random.below(3) == 0;
      const std::size_t longest = random.below(4) == 0 ? 300 : 30;
      std::vector<Values> sequences(1 + random.below(longest > 30 ? 9 : 75));
      std::vector<Walk> labels(sequences.size());
      for (std::size_t index = 0; index < sequences.size(); ++index) {
        sequences[index] = hmm.simulate(1 + random.below(longest), random, 0.05, &labels[index]);
        for (State& label : labels[index]) label = is_labelled && random.below(5) == 0 ? label : -1;
      }
      const Model model = hmm.model();
      expect_same_answers(
          {model, dataset_for(model, sequences, hmm.width(), labels), one_thread()});
    });
  });
}

// The data has nothing to do with the model, so the paths that win are often those that underflow.
TEST(Scaled, AgreesWithLogSpaceOnDataThatFightsTheModel) {
  on_every_target([] {
    for_many_seeds(60, [](Random& random) {
      PlainHmm hmm = PlainHmm::random({.states = 2 + random.below(5),
                                       .is_gaussian = true,
                                       .width = 1,
                                       .zeros = 0.7,
                                       .separation = 2 + 20 * random.uniform()},
                                      random);
      for (Values& row : hmm.moves) {
        for (double& move : row) {
          if (move == 0 && random.below(2) == 0)
            move = std::pow(10.0, -100 - 220 * random.uniform());
        }
      }
      std::vector<Values> sequences(20);
      for (Values& x : sequences) {
        for (int stay = 0; stay < 4; ++stay) {
          const double level = hmm.means[random.below(hmm.means.size())][0];
          for (std::size_t left = 1 + random.below(12); left > 0; --left)
            x.push_back(level + random.normal());
        }
      }
      const Model model = hmm.model();
      expect_same_answers({model, dataset_for(model, sequences), one_thread()});
    });
  });
}

TEST(Scaled, BoundsTheLossInADenseModelWithTinyTransitions) {
  std::array<std::string, 2> logs;
  for_many_seeds(30, [&](Random& random) {
    PlainHmm hmm = PlainHmm::random({.states = 5 + random.below(12),
                                     .is_gaussian = true,
                                     .width = 1,
                                     .zeros = 0.6,
                                     .separation = 40},
                                    random);
    for (Values& row : hmm.moves) {
      for (double& move : row)
        move = move > 0 ? move : std::pow(10.0, -215 - 100 * random.uniform());
    }
    const Model model = hmm.model();
    for (const bool fights : {false, true}) {
      std::vector<Values> sequences;
      for (int lane = 0; lane < 9; ++lane)
        sequences.push_back(hmm.simulate(5 + random.below(20), random));
      if (fights) std::ranges::reverse(sequences[4]);
      set_verbosity(Verbosity::verbose);
      logs[fights ? 1 : 0] += notices(
          [&] { expect_same_answers({model, dataset_for(model, sequences), one_thread()}); });
      set_verbosity(Verbosity::normal);
    }
  });
  EXPECT_THAT(logs[0], HasSubstr("bounding"));
  EXPECT_THAT(logs[1], HasSubstr("wider range"));
}

TEST(Scaled, WidensItsRangeOnlyWhereUnderflowMightMatter) {
  const PlainHmm apart{{0.5, 0.5}, {}, {{0.9, 0.1}, {0.1, 0.9}}, {}, {{0}, {1000}}, {{1}, {1}}};
  const PlainHmm stuck{{0.5, 0.5}, {}, {{1, 0}, {0, 1}}, {}, {{0}, {50}}, {{1}, {1}}};
  const auto log_of = [](const PlainHmm& hmm, const Values& x) {
    const Model model = hmm.model();
    make<Inference>("scaled");
    set_verbosity(Verbosity::verbose);
    std::string log = notices([&] { total_score(model, dataset_for(model, {x, x, x, x})); });
    set_verbosity(Verbosity::normal);
    return log;
  };
  Random random(1);
  EXPECT_THAT(log_of(apart, apart.simulate(2000, random)), Not(HasSubstr("redone")));
  EXPECT_THAT(log_of(stuck, {0, 50, 50}), HasSubstr("redone"));
}

TEST(Inference, ProbabilitiesOfAllSequencesTotalOne) {
  for_many_seeds(10, [](Random& random) {
    const Model model = PlainHmm::random({.states = 5, .width = 3, .zeros = 0.4}, random).model();
    std::vector<Values> all;
    for (const auto& path : Enumeration(3, 5, [](const Walk&) { return 0.0; }).paths) {
      all.emplace_back(path.first.begin(), path.first.end());
    }
    for (const char* name : {"scaled", "log_space"}) {
      double total = 0;
      for (const double score :
           make<Inference>(name)->score({model, dataset_for(model, all), one_thread()})) {
        total += std::exp(score);
      }
      expect_close(total, 1);
    }
  });
}

TEST(Inference, AHugeOutlierLeavesLaterStepsExact) {
  const PlainHmm hmm{{0.5, 0.5}, {}, {{0.9, 0.1}, {0.1, 0.9}}, {}, {{0}, {1}}, {{1}, {1}}};
  const Model model = hmm.model();
  const Dataset wild = dataset_for(model, {{1e9, 0.2, -1, -1.5, 0.7}});
  const Dataset tame = dataset_for(model, {{1e3, 0.2, -1, -1.5, 0.7}});
  for (const char* name : {"scaled", "log_space"}) {
    const auto inference = make<Inference>(name);
    expect_close(
        state_marginals(*inference, {model, wild, one_thread()}, Marginals::smoothed).flat(),
        state_marginals(*inference, {model, tame, one_thread()}, Marginals::smoothed).flat());
    const auto viterbi = make<Decoder>("viterbi");
    EXPECT_EQ(viterbi->decode({model, wild, one_thread()}, *inference)[0][0].states,
              viterbi->decode({model, tame, one_thread()}, *inference)[0][0].states);
  }
}

TEST(Inference, RefusesDataReadForAnotherModel) {
  Random random(0);
  const Model few = PlainHmm::random({.width = 2}, random).model();
  const Model many = PlainHmm::random({.width = 9}, random).model();
  EXPECT_THROW(Problem(few, dataset_for(many, {{8}}), one_thread()), std::invalid_argument);
}

}  // namespace
}  // namespace baum::test
