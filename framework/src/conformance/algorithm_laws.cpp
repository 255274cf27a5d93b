// Inference and decoders against enumeration, on small models of the shipped dense and gaussian.

#include <cmath>
#include <map>

#include "baum/algorithm/known_paths.hpp"
#include "conformance/law.hpp"
#include "conformance/trial.hpp"

namespace baum::conformance {
namespace {

/// Every path of one sequence, with its log probability.
struct AllPaths {
  AllPaths(const Problem& problem, std::size_t sequence) : steps(problem.data[sequence].length) {
    for (std::vector<State> path(steps);;) {
      paths.emplace_back(joint_log_probability(problem, sequence, path), path);
      log_total = log_add(log_total, paths.back().first);
      std::size_t step = 0;
      while (step < steps && ++path[step] == State{Trial::states}) path[step++] = 0;
      if (step == steps) break;
    }
    std::sort(paths.rbegin(), paths.rend());
  }

  Matrix marginals() const {
    Matrix table(steps, Trial::states);
    for (const auto& [log_joint, path] : paths) {
      for (std::size_t step = 0; step < steps; ++step)
        table(step, path[step]) += std::exp(log_joint - log_total);
    }
    return table;
  }

  std::size_t steps;
  std::vector<std::pair<double, std::vector<State>>> paths;  ///< Best first.
  double log_total = log_zero;
};

/// Calls `test(trial)` on models with and without zeros and ends, and with states far apart or not.
void for_each_trial(const Subject& subject, const std::function<void(const Trial&)>& test) {
  for (int index = 0; index < 9; ++index) {
    Random random(index);
    const Trial::Recipe recipe{.has_zeros = index % 2 == 1,
                               .can_end = index % 4 >= 2,
                               .has_memory = index == 8,
                               .separation = index / 4 == 1 ? 60 : 1.5};
    under(recipe.has_memory ? "on a model with inner states and a covariate"
                            : cat("on a model with", recipe.has_zeros ? "" : "out", " zeros, with",
                                  recipe.can_end ? "" : "out", " end probabilities",
                                  index < 4 ? "" : ", whose densities underflow"),
          [&] { test(Trial(subject, recipe, random)); });
  }
}

/// `work` on a sequence that no path can produce must throw an InputError.
void expect_refusal(const Subject& subject, const std::function<void(const Problem&)>& work) {
  Random random(0);
  const Trial trial(subject, {.is_impossible = true}, random);
  try {
    work(trial.problem());
  } catch (const InputError&) {
    return;
  }
  broken("it gave an answer for an impossible sequence; throw ImpossibleSequence");
}

void inference_refuses_the_impossible(const Subject& subject) {
  const auto inference = subject.make<Inference>();
  expect_refusal(subject, [&](const Problem& problem) {
    expect_equal(inference->score(problem).back(), log_zero, "an impossible sequence's score");
    state_marginals(*inference, problem, Marginals::smoothed);
  });
}

void decoder_refuses_the_impossible(const Subject& subject) {
  expect_refusal(subject, [&](const Problem& problem) {
    baum::decode(*subject.make<Decoder>(), problem, *subject.make<Inference>("scaled"));
  });
}

std::unique_ptr<Inference> exact_inference(const Subject& subject) {
  auto inference = subject.make<Inference>();
  if (!inference->is_exact()) skip("it does not claim to be exact");
  return inference;
}

void marginals_are_distributions(const Subject& subject) {
  const auto inference = subject.make<Inference>();
  for_each_trial(subject, [&](const Trial& trial) {
    if (inference->score(trial.problem()).size() != trial.data.size())
      broken("score must give a value for each sequence");
    for (const Marginals kind : {Marginals::filtered, Marginals::smoothed}) {
      const Matrix table = state_marginals(*inference, trial.problem(), kind);
      for (std::size_t row = 0; row < table.rows(); ++row)
        expect_equal(sum(table.row(row)), 1, "the sum of a step's marginals");
    }
  });
}

void inference_matches_enumeration(const Subject& subject) {
  const auto inference = exact_inference(subject);
  const auto reference = subject.make<Inference>("log_space");
  for_each_trial(subject, [&](const Trial& trial) {
    const Problem problem = trial.problem();
    const std::vector<double> scores = inference->score(problem);
    const Matrix smoothed = state_marginals(*inference, problem, Marginals::smoothed);
    for (std::size_t sequence = 0; sequence < trial.data.size(); ++sequence) {
      const AllPaths all(problem, sequence);
      expect_equal(scores.at(sequence), all.log_total, "a sequence's log-likelihood");
      expect_equal(smoothed.flat().subspan(trial.data[sequence].first * Trial::states,
                                           all.steps * Trial::states),
                   all.marginals().flat(), "the smoothed marginals");
    }
    expect_equal(state_marginals(*inference, problem, Marginals::filtered).flat(),
                 state_marginals(*reference, problem, Marginals::filtered).flat(),
                 "the filtered marginals");
  });
}

void expectations_match_enumeration(const Subject& subject) {
  const auto inference = exact_inference(subject);
  for_each_trial(subject, [&](const Trial& trial) {
    Statistics expected(trial.model);
    for (std::size_t sequence = 0; sequence < trial.data.size(); ++sequence) {
      const Dataset one = trial.data.subset({&sequence, 1});
      const Problem problem(trial.model, one, *trial.executor);
      const AllPaths all(problem, 0);
      for (const auto& path : all.paths) {
        if (path.first == log_zero) break;
        expected.blend(1, std::exp(path.first - all.log_total),
                       count_paths(problem, {Paths{{path.second}}}));
      }
      expected.log_likelihood() += all.log_total;
    }
    expect_equal(inference->expect(trial.problem()).flat(), expected.flat(),
                 "the statistics of `expect`", 1e-7);
  });
}

std::vector<Paths> decode(const Subject& subject, const Decoder& decoder, const Trial& trial) {
  try {
    decoder.check(trial.model);
  } catch (const InputError& error) {
    skip(error.what());
  }
  return baum::decode(decoder, trial.problem(), *subject.make<Inference>("scaled"));
}

void paths_are_sound(const Subject& subject) {
  const auto decoder = subject.make<Decoder>();
  for_each_trial(subject, [&](const Trial& trial) {
    const std::vector<Paths> results = decode(subject, *decoder, trial);
    for (std::size_t sequence = 0; sequence < results.size(); ++sequence) {
      for (const Path& path : results[sequence]) {
        if (!path.log_probability) continue;
        expect_equal(*path.log_probability,
                     joint_log_probability(trial.problem(), sequence, path.states),
                     "a path's log_probability, against log P(path, observations)");
      }
    }
  });
}

/// Pools the draws of many copies of a few sequences, and compares each path's share.
void expect_posterior_draws(const Subject& subject, const Decoder& decoder, const Trial& trial) {
  constexpr std::size_t copies = 2000;
  for (std::size_t sequence = 0; sequence < 4; ++sequence) {
    const Sequence& rows = trial.data[sequence];
    const Dataset many = collect(trial.model.request(false), [&](Collector& collector) {
      collector.declare({}, {"x"});
      for (std::size_t row = 0; row < copies * rows.length; ++row, collector.end_step()) {
        if (row % rows.length == 0) collector.begin_sequence();
        const std::size_t source = rows.first + row % rows.length;
        collector.put_number(0, trial.data.observations()[0].numbers()[source]);
        for (const Column& gate : trial.data.covariates())
          collector.put_number(1, gate.numbers()[source]);
      }
    });
    std::map<std::vector<State>, double> seen;
    double draws = 0;
    for (const Paths& paths : baum::decode(decoder, {trial.model, many, *trial.executor},
                                           *subject.make<Inference>("scaled"))) {
      for (const Path& path : paths) ++seen[path.states.unpacked()], ++draws;
    }
    const AllPaths all(trial.problem(), sequence);
    for (const auto& [log_joint, path] : all.paths) {
      const double due = draws * std::exp(log_joint - all.log_total);
      if (std::abs(seen[path] - due) > 6 * std::sqrt(due) + (log_joint == log_zero ? 0 : 4))
        broken(cat("a path came ", seen[path], " times in ", draws, ", where ", due, " are due"));
    }
  }
}

void paths_match_enumeration(const Subject& subject) {
  const auto decoder = subject.make<Decoder>();
  if (decoder->claim() == Claim::none) skip("it claims no exactness; see Decoder::claim");
  for_each_trial(subject, [&](const Trial& trial) {
    const std::vector<Paths> results = decode(subject, *decoder, trial);
    if (decoder->claim() == Claim::posterior_draws)
      return expect_posterior_draws(subject, *decoder, trial);
    for (std::size_t sequence = 0; sequence < results.size(); ++sequence) {
      const AllPaths all(trial.problem(), sequence);
      const Paths& paths = results[sequence];
      if (decoder->claim() == Claim::likeliest_states) {
        const Matrix marginals = all.marginals();
        for (std::size_t step = 0; step < all.steps; ++step) {
          expect_equal(marginals(step, paths[0].states[step]),
                       *std::ranges::max_element(marginals.row(step)),
                       "the posterior of a chosen state, against the likeliest");
        }
        continue;
      }
      for (std::size_t rank = 0; rank < paths.size(); ++rank) {
        expect_equal(joint_log_probability(trial.problem(), sequence, paths[rank].states),
                     all.paths.at(rank).first,
                     cat("the log probability of the path of rank ", rank + 1));
      }
    }
  });
}

}  // namespace

const std::vector<Law>& inference_laws() {
  static const std::vector<Law> laws = {
      {"every step gets marginals that sum to 1", marginals_are_distributions},
      {"likelihoods and marginals agree with enumeration", inference_matches_enumeration},
      {"expected statistics agree with enumeration", expectations_match_enumeration},
      {"an impossible sequence scores -inf, and is otherwise refused",
       inference_refuses_the_impossible},
  };
  return laws;
}

const std::vector<Law>& decoder_laws() {
  static const std::vector<Law> laws = {
      {"each path fits its sequence, and has the probability that it reports", paths_are_sound},
      {"paths agree with enumeration", paths_match_enumeration},
      {"an impossible sequence is refused", decoder_refuses_the_impossible},
  };
  return laws;
}

}  // namespace baum::conformance
