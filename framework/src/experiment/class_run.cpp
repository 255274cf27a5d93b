#include "experiment/class_run.hpp"

namespace baum {

void check_classes(const Experiment& experiment) {
  const Fitting& fitting = experiment.fitting;
  const Dataset& data = fitting.data.intake.data;
  distinct_classes(data, classes_of(data, fitting.classes), fitting.classes);
  const Setting& given = experiment.config["data"]["classes"];
  if (!fitting.trainer->learns() || !fitting.memory.is_null())
    given.refuse("classes need a trainer that learns each model afresh from the data");
  if (experiment.diagnostics["residuals"].as_flag() ||
      experiment.diagnostics["bootstrap"].as_integer() > 0)
    given.refuse(
        "diagnostics are for one model; run them on one class's data, without data.classes");
  if (!experiment.validation.is_null() && experiment.validation["by"].as_text() != "sequence")
    given.refuse("classes are validated by whole sequences; set validation.by=sequence");
}

Outcome taken_together(const ClassFit& fit) {
  const Outcome& longest = *std::ranges::max_element(fit.outcomes, {}, &Outcome::iterations);
  Outcome all{longest.model, {longest.chosen()}};
  for (const Outcome& own : fit.outcomes) {
    all.last_update.floored.insert(all.last_update.floored.end(), own.last_update.floored.begin(),
                                   own.last_update.floored.end());
    const std::vector<Iterate>& history = own.chosen().history;
    if (&own == &longest || history.empty()) continue;
    for (auto part = history.begin(); Iterate& total : all.restarts[0].history) {
      while (part + 1 != history.end() && part[1].iteration <= total.iteration) ++part;
      for (const auto field : {&Iterate::log_likelihood, &Iterate::objective, &Iterate::seconds})
        total.*field += (*part).*field;
    }
  }
  return all;
}

ClassFindings assess_classes(const Fitting& fitting, const Classifier& classifier,
                             const Dataset& data) {
  ClassFindings result{
      .verdicts = classify(classifier, *fitting.setup.inference, data, *fitting.setup.executor)};
  Findings& findings = result.findings;
  findings.evaluation = {data.size(), data.steps(), sum(result.verdicts.log_likelihoods)};
  const Names classes = classes_of(data, fitting.classes);
  for (std::size_t sequence = 0; sequence < data.size(); ++sequence) {
    const Symbol chosen = result.verdicts.classes[sequence];
    if (!classes[sequence].empty()) findings.confusion.add(classes[sequence], chosen);
    if (chosen == missing_symbol) findings.add_impossible(data, sequence);
  }
  findings.judge(match_by_name(classifier.names));
  return result;
}

std::vector<Decoded> write_class_segments(const Setup& setup, const Classifier& classifier,
                                          const Dataset& data, const Verdicts& verdicts,
                                          TableWriter& out) {
  constexpr std::size_t sequences_shown = 4;
  std::vector<std::vector<std::size_t>> members(classifier.models.size());
  for (std::size_t sequence = 0; sequence < data.size(); ++sequence) {
    if (verdicts.classes[sequence] != missing_symbol)
      members[verdicts.classes[sequence]].push_back(sequence);
  }
  std::vector<Paths> paths(data.size());
  std::vector<Decoded> openings;
  for (std::size_t index = 0; index < members.size(); ++index) {
    const std::span<const std::size_t> own = members[index];
    const Dataset part = data.subset(own).without_labels();
    std::vector<Paths> found;
    if (!own.empty())
      found = decode(*setup.decoder, {classifier.models[index], part, *setup.executor},
                     *setup.inference);
    for (std::size_t place = 0; place < own.size(); ++place) paths[own[place]] = found[place];
    found.resize(std::min(found.size(), sequences_shown));
    openings.push_back({data.subset(own.first(found.size())).without_labels(), std::move(found)});
  }
  const Dataset observed = data.without_labels();
  write_paths({classifier.models[0], observed, *setup.executor}, paths, PathFormat::segments, out);
  return openings;
}

}  // namespace baum
