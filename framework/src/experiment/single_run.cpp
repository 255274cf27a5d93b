#include "experiment/single_run.hpp"

#include "baum/algorithm/bootstrap.hpp"
#include "experiment/checkpoint_folder.hpp"
#include "experiment/class_run.hpp"
#include "experiment/run_folder.hpp"
#include "experiment/staged_files.hpp"
#include "report/pages.hpp"

namespace baum {
namespace {

namespace fs = std::filesystem;

constexpr std::array usual_files = {"metrics.json", "config.yaml", "model.yaml", "history.tsv",
                                    "segments.tsv", "report.html", "summary.txt"};
/// Those of a run that is replaced must not stay.
constexpr std::array optional_files = {"draws.tsv",     "intervals.tsv", "folds.tsv",
                                       "confusion.tsv", "residuals.tsv", "bootstrap.tsv",
                                       "classes.tsv"};
constexpr std::size_t most_confused_states = 2000;

/// Stages a table to which each process adds its rows. Only the first has `files`.
void stage_in_turn(const Executor& executor, StagedFiles* files, const std::string& name,
                   const Names& header, const std::function<void(TableWriter&)>& write) {
  constexpr std::size_t message_bytes = 1 << 20;
  std::string held;
  const auto pass_on = [&](const TextSink& sink) {
    for (std::size_t turn = 1, sent = 0; turn < executor.processes();) {
      const std::string own = turn == executor.process() ? held.substr(sent, message_bytes) : "";
      sent += own.size();
      const std::string text = executor.exchange(own)[turn];
      text.empty() ? void(++turn) : sink(text);
    }
  };
  const auto write_all = [&](const TextSink& own, const TextSink& others) {
    TableWriter out(own);
    if (files != nullptr) out.header(header);
    write(out);
    out.flush();
    pass_on(others);
  };
  if (files != nullptr)
    return files->stage(name, [&](const TextSink& sink) { write_all(sink, sink); });
  write_all([&](std::string_view text) { held += text; }, [](std::string_view /*text*/) {});
}

/// Scores all the data, and writes the segments of the test data, or else of the training data.
void evaluate(const Experiment& experiment, RunResult& result, StagedFiles* files) {
  const Setup& setup = experiment.fitting.setup;
  const auto assess = [&](const Holding& data, TableWriter* out) {
    Assessment assessment(setup, setup.model, out);
    data.for_each_portion([&](const Dataset& portion) { assessment.add(portion); });
    if (out != nullptr) result.opening = std::move(assessment.opening);
    Findings& findings = assessment.findings;
    findings.gather(*setup.executor);
    if (findings.impossible > 0) {
      log_notice(cat(findings.first_impossible, " is impossible under the model (",
                     findings.impossible,
                     " in all); such sequences are not decoded, and their steps count as wrong"));
    }
    return findings;
  };
  stage_in_turn(*setup.executor, files, "segments.tsv", {"sequence", "start", "end", "state"},
                [&](TableWriter& out) {
                  result.train = assess(experiment.fitting.data, experiment.test ? nullptr : &out);
                  if (experiment.test) result.test = assess(*experiment.test, &out);
                });
  const Findings& seen = result.train.confusion.empty() ? result.shown() : result.train;
  result.matching = match_states(experiment.fitting, seen.confusion);
  if (result.test && experiment.fitting.is_supervised()) {
    const Names others = result.test->confusion.labels_outside(*setup.model.states().vocabulary());
    if (!others.empty())
      log_notice(cat("the test data has labels that are no states, and count as wrong: ",
                     list_of(others)));
  }
  result.train.judge(result.matching);
  if (result.test) result.test->judge(result.matching);
}

/// The same for a classifier. The first process has all the data, and does it alone.
void evaluate_classes(const Experiment& experiment, const Classifier& classifier, RunResult& result,
                      StagedFiles& files) {
  const Fitting& fitting = experiment.fitting;
  const Dataset& data = (experiment.test ? *experiment.test : fitting.data).intake.data;
  const ClassFindings shown = assess_classes(fitting, classifier, data);
  result.train = experiment.test
                     ? assess_classes(fitting, classifier, fitting.data.intake.data).findings
                     : shown.findings;
  if (experiment.test) result.test = shown.findings;
  result.matching = match_by_name(classifier.names);
  files.stage_table("classes.tsv", [&](TableWriter& out) {
    write_classes(classifier, data, shown.verdicts, out);
  });
  files.stage_table("segments.tsv", [&](TableWriter& out) {
    write_path_header(PathFormat::segments, out);
    result.class_openings =
        write_class_segments(fitting.setup, classifier, data, shown.verdicts, out);
  });
}

void stage_residuals(const Experiment& experiment, StagedFiles* files) {
  const Fitting& fitting = experiment.fitting;
  Names header = fitting.data.intake.data.observed_names();
  header.insert(header.begin(), {"sequence", "step"});
  stage_in_turn(*fitting.setup.executor, files, "residuals.tsv", header, [&](TableWriter& out) {
    (experiment.test ? *experiment.test : fitting.data).for_each_portion([&](const Dataset& data) {
      write_residuals(fitting.setup, data.without_labels(), fitting.random, out);
    });
  });
}

/// A model that cannot be sampled must not cost the user a finished fit.
Matrix try_bootstrap(const Fitting& fitting, std::size_t count, const Checkpoints& checkpoints) {
  Matrix values;
  try {
    fitting.with_training(fitting.data, checkpoints, [&](const Training& training) {
      values = bootstrap(*fitting.trainer, fitting.setup.model, training, count);
    });
  } catch (const InputError& error) {
    if (fitting.setup.executor->processes() > 1) throw;
    log_notice(cat("there is no bootstrap: ", error.what()));
    return values;
  }
  if (values.rows() < count)
    log_notice(
        cat(count - values.rows(), " of the bootstrap's ", count, " fits failed and are left out"));
  return values;
}

void stage_records(const Experiment& experiment, const RunResult& result, StagedFiles& files) {
  const Outcome& outcome = result.outcome;
  const Dataset& data = experiment.fitting.data.intake.data;
  const Setting data_block = experiment.source.for_model(data);
  const Setting model_file = result.classes
                                 ? with_classes(experiment.fitting.setup.model_file(data_block),
                                                result.classes->classifier)
                                 : experiment.fitting.model_file(data_block);
  for (const FileContents& file : encode_model(model_file, "model.yaml"))
    files.stage(file.name, file.bytes);
  const auto stage = [&](const char* name, const auto& write, const auto&... arguments) {
    files.stage_table(name, [&](TableWriter& out) { write(arguments..., out); });
  };
  stage("history.tsv", write_history, outcome);
  stage("restarts.tsv", write_restarts, outcome);
  if (outcome.draws) {
    const std::vector<NamedCell> cells = free_cells(outcome.model, data);
    stage("draws.tsv", write_draws, *outcome.draws, cells);
    stage("intervals.tsv", write_intervals, *outcome.draws, cells);
  }
  if (result.validation) stage("folds.tsv", write_rows, fold_table(*result.validation));
  if (!result.intervals.empty()) stage("bootstrap.tsv", write_rows, result.intervals);
  const Table confusion = result.confusion(most_confused_states);
  if (!confusion.empty()) stage("confusion.tsv", write_rows, confusion);
}

RunResult learn(Experiment& experiment, const Checkpoints& checkpoints) {
  Fitting& fitting = experiment.fitting;
  std::optional<Validation> validation;
  if (!experiment.validation.is_null())
    validation = validate(fitting, experiment.validation, checkpoints);
  const Stopwatch stopwatch;
  std::optional<ClassFit> classes;
  if (fitting.has_classes()) classes = fit_classes(fitting, fitting.data.intake.data, checkpoints);
  RunResult result{classes ? taken_together(*classes) : fitting.run(checkpoints),
                   std::move(validation), std::move(classes)};
  fitting.setup.model = result.outcome.model;
  result.training_seconds = stopwatch.seconds();
  if (const std::size_t count = experiment.diagnostics["bootstrap"].as_integer(); count > 0) {
    result.intervals = interval_table(try_bootstrap(fitting, count, checkpoints),
                                      fitting.setup.model, fitting.data.intake.data);
  }
  return result;
}

}  // namespace

bool is_finished_run(const fs::path& folder) {
  std::error_code ignored;
  return std::ranges::all_of(usual_files,
                             [&](const char* name) { return fs::exists(folder / name, ignored); });
}

Finished run_once(Experiment& experiment, const Fingerprint& fingerprint, const RunOptions& options,
                  const HeldNotices& notices) {
  const Stopwatch stopwatch;
  const Executor& executor = *experiment.fitting.setup.executor;
  const fs::path path =
      options.folder.empty()
          ? fs::path(cat("runs/", options.name, '-', fingerprint.identity.substr(0, 8)))
          : options.folder;
  const auto finished = [&](const std::string& summary) {
    return Finished{path, summary + summary_line("files", printable((path / "").string()))};
  };
  std::optional<RunFolder> folder;
  if (executor.process() == 0) folder.emplace(path, "run", fingerprint.identity, options.replace);
  const bool is_done = folder && !options.replace && folder->bears_stamp() && is_finished_run(path);
  const CheckpointFolder store(path / RunFolder::checkpoints_of(fingerprint.identity),
                               options.checkpoint_seconds, executor);
  if (total_of(executor, is_done ? 1 : 0) > 0) {
    log_notice("this run was finished earlier; --replace does it again");
    return finished(read_whole(path / "summary.txt"));
  }
  if (store.has_earlier_work()) log_notice("going on from a checkpoint");
  RunResult result = learn(experiment, Checkpoints(&store));

  StagedFiles files(path);
  // The stamp comes first, so that a folder whose renaming was cut short is still known.
  for (auto file = fingerprint.config.rbegin(); folder && file != fingerprint.config.rend(); ++file)
    files.stage(file->name, file->name == "config.yaml" ? cat(folder->stamp(), '\n', file->bytes)
                                                        : file->bytes);
  if (!result.classes) evaluate(experiment, result, folder ? &files : nullptr);
  if (result.classes && folder)
    evaluate_classes(experiment, result.classes->classifier, result, files);
  if (experiment.diagnostics["residuals"].as_flag())
    stage_residuals(experiment, folder ? &files : nullptr);
  if (!folder) return {path};

  stage_records(experiment, result, files);
  result.seconds = stopwatch.seconds();
  const std::string metrics = metrics_json(experiment, result, fingerprint);
  const std::string summary = summarise(experiment, result);
  files.stage("summary.txt", summary);
  files.stage("report.html", run_page(options.name, experiment, result,
                                      fingerprint.config.back().bytes, notices.messages()));
  files.stage("metrics.json", metrics);
  // It marks a finished run, so it is absent until the other files are in place.
  fs::remove(path / "metrics.json");
  for (const char* const name : optional_files) fs::remove(path / name);
  files.commit();
  store.remove();
  return finished(summary);
}

}  // namespace baum
