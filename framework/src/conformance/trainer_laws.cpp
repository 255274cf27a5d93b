#include "baum/conformance/interruptions.hpp"
#include "conformance/trial.hpp"

namespace baum::conformance {
namespace {

/// A model that is somewhat wrong, and what the trainer makes of it.
struct Lesson {
  Trial trial;
  Outcome outcome;
};

Lesson teach(const Subject& subject, bool has_zeros,
             const std::function<void(Model&)>& prepare = {}, const Checkpoints& checkpoints = {}) {
  const auto trainer = subject.make<Trainer>();
  const auto attempt = [&](bool is_labelled) {
    Random random(1);
    Trial trial(
        subject,
        {.has_zeros = has_zeros, .separation = 4, .longest = 40, .is_labelled = is_labelled},
        random);
    try {
      trainer->check(trial.model);
    } catch (const InputError& error) {
      skip(error.what());
    }
    if (prepare) prepare(trial.model);
    Outcome outcome = fit(*trainer, trial.model,
                          {.data = trial.data,
                           .inference = *subject.make<Inference>("scaled"),
                           .executor = *trial.executor,
                           .random = random,
                           .checkpoints = checkpoints});
    if (outcome.best >= outcome.restarts.size())
      broken("the outcome needs a restart, with its stop_reason");
    return Lesson{std::move(trial), std::move(outcome)};
  };
  try {
    return attempt(false);
  } catch (const InputError&) {  // it may need labels
    return attempt(true);
  }
}

void improves_the_fit(const Subject& subject) {
  if (!subject.make<Trainer>()->learns()) skip("it does not learn");
  const Lesson lesson = teach(subject, false);
  const Trial& trial = lesson.trial;
  const auto inference = subject.make<Inference>("scaled");
  const double before = sum(inference->score(trial.problem()));
  const double after = sum(inference->score({lesson.outcome.model, trial.data, *trial.executor}));
  if (!(after > before + 1)) broken(cat("the log-likelihood went from ", before, " to ", after));
  if (const std::vector<Iterate>& history = lesson.outcome.chosen().history; !history.empty()) {
    expect_equal(history.back().log_likelihood, after,
                 "the last reported log-likelihood, against that of the returned model");
  }
}

std::vector<Parameter*> parameters_of(Model& model) {
  std::vector<Parameter*> all = model.transition().parameters();
  for (Parameter* parameter : model.emission().parameters()) all.push_back(parameter);
  return all;
}

void honours_what_is_fixed(const Subject& subject) {
  for (std::size_t index = 0, count = 1; index < count; ++index) {
    Lesson lesson =
        teach(subject, true, [&](Model& model) { parameters_of(model)[index]->frozen = true; });
    const std::vector<Parameter*> before = parameters_of(lesson.trial.model);
    const std::vector<Parameter*> after = parameters_of(lesson.outcome.model);
    count = before.size();
    if (after[index]->values != before[index]->values)
      broken(cat(before[index]->name, " changed although it was frozen"));
    for (std::size_t table = 0; table < count; ++table) {
      for (std::size_t cell = 0; cell < before[table]->forbidden.size(); ++cell) {
        if (before[table]->forbidden[cell] && after[table]->values.flat()[cell] != 0) {
          broken(cat("a zero that was given in ", before[table]->name, " did not stay zero"));
        }
      }
    }
  }
}

void repeats_itself(const Subject& subject) {
  if (teach(subject, false).outcome.model.save() != teach(subject, false).outcome.model.save()) {
    broken("two fits with one seed differ; draw only from the Random that is passed in");
  }
}

void goes_on_from_checkpoints(const Subject& subject) {
  std::size_t stops = 0;
  const Outcome resumed = with_interruptions(
      [&](const Checkpoints& own) { return teach(subject, false, {}, own).outcome; }, 3, stops);
  if (stops == 0) skip("it saves no checkpoints, so an interrupted fit begins again");
  if (resumed.model.save() != teach(subject, false).outcome.model.save())
    broken("a resumed fit gives another model; `keep` must cover all that `step` changes");
}

}  // namespace

const std::vector<Law>& trainer_laws() {
  static const std::vector<Law> laws = {
      {"it improves the fit, and reports the likelihood of what it returns", improves_the_fit},
      {"it honours frozen parameters and given zeros", honours_what_is_fixed},
      {"the same seed gives the same model", repeats_itself},
      {"a fit that is resumed gives the same model", goes_on_from_checkpoints},
  };
  return laws;
}

}  // namespace baum::conformance
