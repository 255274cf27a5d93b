#include "baum/experiment/run.hpp"

#include <cmath>

#include "baum/base/log.hpp"
#include "baum/experiment/model_file.hpp"
#include "baum/experiment/yaml.hpp"
#include "experiment/records.hpp"
#include "experiment/run_folder.hpp"
#include "experiment/staged_files.hpp"

namespace baum {
namespace {

struct Assessment {
  Evaluation evaluation;
  Dataset possible;  ///< With its labels.
  std::vector<Paths> paths;
};

double accuracy_of(const Dataset& all, const Assessment& assessment) {
  std::size_t right = 0;
  for (std::size_t index = 0; index < assessment.paths.size(); ++index) {
    const Sequence& sequence = assessment.possible[index];
    const Symbols& labels = all.labels()[0].symbols;
    for (std::size_t step = 0; step < sequence.length; ++step) {
      right +=
          labels[sequence.first + step] == assessment.paths[index].front().states[step] ? 1 : 0;
    }
  }
  return static_cast<double>(right) / static_cast<double>(all.summarise(all.labels())[0].present);
}

/// An impossible sequence must not cost the user a finished fit, so it is left out with a notice.
Assessment assess(const Setup& setup, const Dataset& data, bool wants_paths) {
  const std::vector<double> scores = setup.inference->score(setup.problem(data.without_labels()));
  std::vector<std::size_t> possible;
  for (std::size_t index = 0; index < scores.size(); ++index) {
    if (scores[index] > log_zero) possible.push_back(index);
  }
  if (possible.size() < data.size()) {
    const auto first =
        static_cast<std::size_t>(std::ranges::find(scores, log_zero) - scores.begin());
    log_notice(cat(data.position(first).describe(), ": sequence ", quote(data.name(first)),
                   " is impossible under the model (", data.size() - possible.size(),
                   " in all); such sequences are not decoded, and their steps count as wrong"));
  }
  Assessment result{{data.size(), data.steps(), sum(scores)}, data.subset(possible)};
  if (wants_paths || !data.labels().empty()) {
    result.paths =
        decode(*setup.decoder, setup.problem(result.possible.without_labels()), *setup.inference);
  }
  if (!data.labels().empty()) result.evaluation.accuracy = accuracy_of(data, result);
  return result;
}

template <typename Write>
void stage_table(StagedFiles& files, const std::string& name, const Write& write) {
  files.stage(name, [&](const TextSink& sink) {
    TableWriter out(sink);
    write(out);
    out.flush();
  });
}

}  // namespace

double Evaluation::aic(std::size_t free_parameters) const {
  return 2 * static_cast<double>(free_parameters) - 2 * log_likelihood;
}

double Evaluation::bic(std::size_t free_parameters) const {
  return std::log(static_cast<double>(observations)) * static_cast<double>(free_parameters) -
         2 * log_likelihood;
}

RunResult run(Experiment& experiment, const RunOptions& options) {
  const Stopwatch stopwatch;
  std::vector<FileContents> config = encode_model(experiment.resolved(), "config.yaml");
  const Fingerprint fingerprint(config, experiment.source);
  const std::filesystem::path by_default =
      cat("runs/", options.name, '-', fingerprint.identity.substr(0, 8));
  RunFolder folder(options.folder.empty() ? by_default : options.folder, fingerprint.identity,
                   options.replace);

  Outcome outcome = experiment.fitting.run();
  const Setup& setup = experiment.fitting.setup;
  Assessment train = assess(setup, experiment.fitting.data, !experiment.test);
  std::optional<Assessment> test;
  if (experiment.test) test = assess(setup, *experiment.test, true);
  Assessment& shown = test ? *test : train;
  RunResult result{folder.path(),
                   std::move(outcome),
                   train.evaluation,
                   test ? std::optional(test->evaluation) : std::nullopt,
                   shown.possible.without_labels(),
                   std::move(shown.paths),
                   stopwatch.seconds()};

  StagedFiles files(folder.path());
  config.back().bytes.insert(0, folder.stamp() + '\n');
  for (const FileContents& file : config) files.stage(file.name, file.bytes);
  const Setting data = experiment.source.for_model(experiment.fitting.data);
  for (const FileContents& file : encode_model(setup.model_file(data), "model.yaml"))
    files.stage(file.name, file.bytes);
  stage_table(files, "history.tsv", [&](TableWriter& out) { write_history(result.outcome, out); });
  stage_table(files, "restarts.tsv",
              [&](TableWriter& out) { write_restarts(result.outcome, out); });
  stage_table(files, "segments.tsv", [&](TableWriter& out) {
    write_path_header(PathFormat::segments, out);
    write_paths(setup.problem(result.decoded), result.paths, PathFormat::segments, out);
  });
  files.stage("metrics.json", metrics_json(experiment, result, fingerprint));
  // It marks a finished run, so it is absent until the other files are in place.
  std::filesystem::remove(folder.path() / "metrics.json");
  files.commit();
  return result;
}

}  // namespace baum
