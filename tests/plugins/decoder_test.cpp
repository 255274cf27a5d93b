#include <cmath>

#include "baum/algorithm/known_paths.hpp"
#include "support/reference.hpp"

namespace baum::test {
namespace {

std::vector<Paths> decode(const std::string& decoder, const Model& model, const Dataset& data) {
  return make<Decoder>(decoder)->decode({model, data, one_thread()}, *make<Inference>("scaled"));
}

TEST(Decoders, AgreeWithEnumerationOnEveryTarget) {
  on_every_target([] {
    for_many_seeds(25, [](Random& random) {
      const PlainHmm hmm = PlainHmm::random(4, random);
      std::vector<Values> sequences(1 + random.below(45));
      for (Values& x : sequences) x = hmm.simulate(1 + random.below(4), random, 0.1);
      const Model model = hmm.model();
      const Dataset data = dataset_for(model, sequences, hmm.width());
      const auto best = decode("viterbi", model, data);
      const auto stepwise = decode("posterior", model, data);
      for (std::size_t index = 0; index < data.size(); ++index) {
        const auto log_joint = [&](const Walk& walk) {
          return hmm.log_joint(walk, sequences[index]);
        };
        const Enumeration all(hmm.start.size(), data[index].length, log_joint);
        expect_close(log_joint(best[index][0].states.unpacked()), all.log_best);
        expect_close(best[index][0].log_probability.value_or(NAN), all.log_best);

        const Walk walk = stepwise[index][0].states.unpacked();
        const Values marginals = all.marginals();
        for (std::size_t step = 0; step < walk.size(); ++step) {
          const auto row = std::span(marginals).subspan(step * all.states, all.states);
          expect_close(row[walk[step]], *std::ranges::max_element(row));
        }
        expect_close(joint_log_probability({model, data, one_thread()}, index, walk),
                     log_joint(walk));
      }
    });
  });
}

TEST(Viterbi, MatchesThePlainRecursionOnLongSequencesAndManyStates) {
  on_every_target([] {
    for_many_seeds(8, [](Random& random) {
      const PlainHmm hmm =
          PlainHmm::random({.states = 7 + random.below(14), .width = 6, .zeros = 0.5}, random);
      std::vector<Values> sequences(random.below(2) == 0 ? 1 : 11);
      for (Values& x : sequences) x = hmm.simulate(150 + random.below(200), random);
      const Model model = hmm.model();
      const auto paths = decode("viterbi", model, dataset_for(model, sequences));
      for (std::size_t index = 0; index < sequences.size(); ++index) {
        const Values& x = sequences[index];
        Values best;
        for (State state = 0; state < std::ssize(hmm.start); ++state)
          best.push_back(hmm.log_joint({state}, x));
        for (std::size_t step = 1; step < x.size(); ++step) {
          Values next(best.size(), log_zero);
          for (State to = 0; to < std::ssize(best); ++to) {
            for (std::size_t from = 0; from < best.size(); ++from) {
              next[to] = std::max(next[to], best[from] + std::log(hmm.moves[from][to]));
            }
            next[to] += hmm.log_density(to, x, step);
          }
          best = next;
        }
        expect_close(hmm.log_joint(paths[index][0].states.unpacked(), x),
                     *std::ranges::max_element(best));
      }
    });
  });
}

TEST(Viterbi, TiesGoToTheLowestState) {
  const Model model = PlainHmm{{0.5, 0.5}, {}, {{0.5, 0.5}, {0.5, 0.5}}, {{1}, {1}}}.model();
  EXPECT_THAT(decode("viterbi", model, dataset_for(model, {{0, 0, 0}}))[0][0].states,
              ElementsAre(0, 0, 0));
}

TEST(Posterior, MayJoinStatesThatNoEdgeJoins) {
  const Model model =
      PlainHmm{{0.4, 0.3, 0.3}, {}, {{1, 0, 0}, {0, 1, 0}, {0, 1, 0}}, {{1}, {1}, {1}}}.model();
  const Dataset data = dataset_for(model, {{0, 0}});
  const Walk walk = decode("posterior", model, data)[0][0].states.unpacked();
  EXPECT_THAT(walk, ElementsAre(0, 1));
  EXPECT_EQ(joint_log_probability({model, data, one_thread()}, 0, walk), log_zero);
}

}  // namespace
}  // namespace baum::test
