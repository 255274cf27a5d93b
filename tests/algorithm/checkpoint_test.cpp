// A fit that is stopped and resumed, at any step, is the fit that was never stopped.

#include "baum/conformance/interruptions.hpp"
#include "baum/experiment/config.hpp"
#include "baum/experiment/fitting.hpp"
#include "support/support.hpp"

namespace baum::test {
namespace {

class Resuming : public InFolder, public testing::WithParamInterface<const char*> {
 protected:
  Resuming() {
    for_many_seeds(1, [&](Random& random) {
      std::string text = "sequence,gate,count,real,positive\n";
      for (int row = 0, state = 0; row < 400; ++row) {
        if (random.uniform() < 0.15) state = 1 - state;
        text += cat(row / 20, ',', random.normal(), ',', random.poisson(2 + 4 * state), ',',
                    random.normal() + 2 * state, ',', random.gamma(2 + 4 * state), '\n');
      }
      write("data.csv", text);
    });
  }

  Setting config(const std::string& columns, const std::string& model) const {
    return yaml(cat("{data: {train: '", (folder / "data.csv").string(), "', columns: [", columns,
                    "]}, model: {states: 2, ", model, "}, trainer: {type: ", GetParam(),
                    ", max_iterations: 9, restarts: 2}}"));
  }

  static void expect_the_same(const Setting& given, std::size_t every) {
    const auto fit_with = [&](const Checkpoints& own) {
      return Experiment(given, {1}).fitting.run(own);
    };
    const Outcome unbroken = fit_with({});
    std::size_t stops = 0;
    const Outcome resumed = conformance::with_interruptions(fit_with, every, stops);
    EXPECT_GT(stops, 1);
    EXPECT_EQ(resumed.model.values(), unbroken.model.values());
    EXPECT_TRUE(resumed.memory == unbroken.memory);
    if (resumed.draws && unbroken.draws) {
      EXPECT_TRUE(resumed.draws->values == unbroken.draws->values);
    }
    ASSERT_EQ(resumed.restarts.size(), unbroken.restarts.size());
    for (std::size_t index = 0; index < resumed.restarts.size(); ++index) {
      EXPECT_EQ(resumed.restarts[index].stop_reason, unbroken.restarts[index].stop_reason);
      EXPECT_TRUE(std::ranges::equal(resumed.restarts[index].history,
                                     unbroken.restarts[index].history, {}, &Iterate::objective,
                                     &Iterate::objective));
    }
  }
};

TEST_P(Resuming, AtEveryStepOfEveryKindOfModel) {
  int tried = 0;
  for (const auto& [columns, model] : std::vector<std::pair<std::string, std::string>>{
           {"count", "emission: categorical"},
           {"count", "emission: poisson, end: true"},
           {"count", "emission: negative_binomial"},
           {"real, positive", "emission: gaussian"},
           {"real, positive", "emission: {type: gaussian, covariance: full}"},
           {"real, count",
            "emission: {type: product, parts: [{type: gaussian, columns: real}, {type: poisson, "
            "columns: count}]}"},
           {"real", "emission: student_t"},
           {"positive", "emission: gamma"},
           {"real", "emission: {type: mixture, components: 2}"},
           {"real", "emission: {type: regression, covariates: gate, lags: 1}"},
           {"real", "emission: gaussian, transition: {type: graph, topology: cyclic}"},
           {"real", "emission: gaussian, transition: second_order"},
           {"real", "emission: gaussian, transition: semi_markov"},
           {"real", "emission: gaussian, transition: {type: logistic, columns: gate}"}}) {
    SCOPED_TRACE(model);
    try {
      const Experiment assembled(config(columns, model), {1});
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("conjugate"));
      continue;
    }
    expect_the_same(config(columns, model), 1);
    ++tried;
  }
  EXPECT_GE(tried, 5);
}

TEST_P(Resuming, DropsTheSameRestarts) {
  // So many states make the rounds short enough for some restarts to be dropped.
  Setting given = config("real", "emission: gaussian");
  Setting files = Setting::list();
  for (int copy = 0; copy < 25; ++copy) files.push_back(given["data"]["train"]);
  assign(given, "data.train", files);
  for (const char* change :
       {"model.states=8", "trainer.restarts=5", "trainer.max_iterations=30", "trainer.tolerance=0"})
    apply_override(given, change);
  expect_the_same(given, 17);
}

INSTANTIATE_TEST_SUITE_P(Trainers, Resuming,
                         testing::Values("baum_welch", "squarem", "viterbi_training",
                                         "variational, draws: 3", "gibbs",
                                         "online_em, batch_size: 4", "online_em, megabytes: 0.01"));

}  // namespace
}  // namespace baum::test
