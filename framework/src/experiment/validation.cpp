#include "experiment/validation.hpp"

#include <cmath>

#include "baum/algorithm/iterative_trainer.hpp"
#include "baum/base/log.hpp"
#include "baum/data/excerpts.hpp"
#include "experiment/class_run.hpp"

namespace baum {
namespace {

/// Far from the streams of the restarts.
constexpr std::uint64_t fold_stream = 1ULL << 41;

/// A block is scored given the rest of its sequence, so it need not begin as a sequence does. Steps
/// that have it among their lags are left out on both sides, or they would count as part of it.
Findings score_held_out(const Setup& setup, const Model& model, const Dataset& data, Fold fold) {
  Excerpts excerpts;
  std::size_t steps = 0;
  for (std::size_t place = 0; Stretch& stretch : fold) {
    excerpts.add(data, std::exchange(stretch.sequence, place++));
    excerpts.forget_before(stretch.first + stretch.length);
    steps += stretch.length;
  }
  const Dataset touched = std::move(excerpts).finish();
  Assessment assessment(setup, model);
  assessment.add(touched, fold);
  Evaluation& evaluation = assessment.findings.evaluation;
  evaluation.observations = steps;
  const Dataset rest = without(fold, touched.without_labels(), false);
  if (rest.size() > 0 && evaluation.log_likelihood > log_zero)
    evaluation.log_likelihood -= sum(setup.inference->score({model, rest, *setup.executor}));
  return assessment.findings;
}

/// Counting needs a label at every step, so there a gap cannot stay in its sequence.
bool cuts_sequences(const Fitting& fitting) {
  return fitting.is_supervised() &&
         dynamic_cast<const IterativeTrainer*>(fitting.trainer.get()) == nullptr;
}

Findings try_fold(const Fitting& fitting, const Fold& fold, const Checkpoints& checkpoints) {
  const Setup& setup = fitting.setup;
  const Dataset& data = fitting.data.intake.data;
  const Dataset rest = without(fold, data, cuts_sequences(fitting));
  if (fitting.has_classes()) {
    const HeldNotices unheard;
    std::vector<std::size_t> held;
    for (const Stretch& stretch : fold) held.push_back(stretch.sequence);
    return assess_classes(fitting, fit_classes(fitting, rest, checkpoints).classifier,
                          data.subset(held))
        .findings;
  }
  Findings findings;
  fitting.with_training(share_out({rest}, *setup.executor), checkpoints, [&](const Training& own) {
    const HeldNotices unheard;
    const Model model = fit(*fitting.trainer, setup.model, own).model;
    findings = score_held_out(setup, model, data, fold);
    Assessment seen(setup, model);
    if (!findings.confusion.empty() && !fitting.is_supervised()) seen.add(rest);
    findings.judge(match_states(fitting, seen.findings.confusion));
  });
  return findings;
}

}  // namespace

Setting check_validation(const Fitting& fitting, const Setting& given) {
  const Dataset& data = fitting.data.intake.data;
  Setting block = resolve_validation(given, data);
  if (block.is_null() || block["by"].as_text() == "sequence" || !cuts_sequences(fitting) ||
      !fitting.setup.model.transition().is_anchored())
    return block;
  given.refuse(cat("this model's sequences begin or end in set ways, so ", fitting.trainer->type(),
                   " cannot count pieces of them; set validation.by=sequence (the data has ",
                   count_of(data.size(), "sequence"), "), or trainer=baum_welch"));
}

Validation validate(const Fitting& fitting, const Setting& block, const Checkpoints& checkpoints) {
  const std::vector<Fold> folds =
      make_folds(block, fitting.data.intake.data, fitting.random.child(fold_stream));
  std::vector<Findings> results(folds.size());
  Progress progress("validation", static_cast<double>(folds.size()));
  for_each_in_step(*fitting.setup.executor, folds.size(), [&](std::size_t fold) {
    try {
      results[fold] = try_fold(fitting, folds[fold], checkpoints.part(cat("fold-", fold)));
    } catch (const InputError& error) {
      throw InputError(cat("without fold ", fold, " of the validation: ", error.what()));
    }
    progress.advance(1);
  });

  Validation validation;
  Findings all;
  double right = 0;
  for (const Findings& own : results) {
    validation.folds.push_back(own.evaluation);
    all.add(own);
    right += own.evaluation.accuracy.value_or(0) * static_cast<double>(own.confusion.steps());
  }
  all.judge_words();
  validation.total = all.evaluation;
  if (!all.confusion.empty())
    validation.total.accuracy = std::round(right) / static_cast<double>(all.confusion.steps());
  if (all.impossible > 0) {
    log_notice(cat(all.first_impossible,
                   " is impossible when it is held out; a `pseudocount` on "
                   "the emission and the transition lets a model allow what it has not seen"));
  }
  return validation;
}

}  // namespace baum
