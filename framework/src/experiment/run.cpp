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

/// Scores and decodes data, a portion at a time.
class Assessment {
 public:
  /// `out` takes the segments, unless it is null.
  Assessment(const Setup& setup, TableWriter* out) : setup_(setup), out_(out) {}

  void add(const Dataset& data) {
    const Dataset possible = score(data);
    if (!data.labels().empty()) labelled_ += data.summarise(data.labels())[0].present;
    if (possible.size() == 0 || (out_ == nullptr && data.labels().empty())) return;
    const Dataset observed = possible.without_labels();
    std::vector<Paths> paths = decode(*setup_.decoder, setup_.problem(observed), *setup_.inference);
    for (std::size_t index = 0; index < paths.size() && !data.labels().empty(); ++index) {
      const Symbols& labels = data.labels()[0].symbols;
      for (std::size_t row = possible[index].first; const State state : paths[index].front().states)
        right_ += labels[row++] == state ? 1 : 0;
    }
    if (out_ == nullptr) return;
    write_paths(setup_.problem(observed), paths, PathFormat::segments, *out_);
    for (const Paths& own : paths)
      for_each_segment(own.front().states, [&](const Segment& /*segment*/) { ++segments; });
    path.reset();
    if (evaluation_.sequences == 1) path = std::move(paths[0].front());
  }

  Evaluation finish() {
    if (impossible_ > 0) {
      log_notice(cat(first_impossible_, " is impossible under the model (", impossible_,
                     " in all); such sequences are not decoded, and their steps count as wrong"));
    }
    if (labelled_ > 0)
      evaluation_.accuracy = static_cast<double>(right_) / static_cast<double>(labelled_);
    return evaluation_;
  }

  std::size_t segments = 0;
  std::optional<Path> path;

 private:
  /// An impossible sequence must not cost the user a finished fit, so this returns the others.
  Dataset score(const Dataset& data) {
    const std::vector<double> scores =
        setup_.inference->score(setup_.problem(data.without_labels()));
    evaluation_.sequences += data.size();
    evaluation_.observations += data.steps();
    evaluation_.log_likelihood += sum(scores);
    std::vector<std::size_t> possible;
    for (std::size_t index = 0; index < scores.size(); ++index) {
      if (scores[index] > log_zero) {
        possible.push_back(index);
      } else if (impossible_++ == 0) {
        first_impossible_ =
            cat(data.position(index).describe(), ": sequence ", quote(data.name(index)));
      }
    }
    return data.subset(possible);
  }

  const Setup& setup_;
  TableWriter* out_;
  Evaluation evaluation_;
  std::size_t labelled_ = 0;
  std::size_t right_ = 0;
  std::size_t impossible_ = 0;
  std::string first_impossible_;
};

/// Writes the segments of the test data, or else of the training data.
void evaluate(const Experiment& experiment, RunResult& result, TableWriter& out) {
  const Setup& setup = experiment.fitting.setup;
  write_path_header(PathFormat::segments, out);
  Assessment train(setup, experiment.test ? nullptr : &out);
  const Intake& intake = experiment.fitting.intake;
  for_each_portion(intake.data, intake.archive.get(), std::bind_front(&Assessment::add, &train));
  result.train = train.finish();
  Assessment test(setup, &out);
  if (experiment.test) {
    test.add(*experiment.test);
    result.test = test.finish();
  }
  Assessment& shown = experiment.test ? test : train;
  result.segments = shown.segments;
  result.path = std::move(shown.path);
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

  RunResult result{folder.path(), experiment.fitting.run()};
  const Dataset& data = experiment.fitting.intake.data;

  StagedFiles files(folder.path());
  config.back().bytes.insert(0, folder.stamp() + '\n');
  for (const FileContents& file : config) files.stage(file.name, file.bytes);
  const Setting model_file = experiment.fitting.model_file(experiment.source.for_model(data));
  for (const FileContents& file : encode_model(model_file, "model.yaml"))
    files.stage(file.name, file.bytes);
  stage_table(files, "segments.tsv", [&](TableWriter& out) { evaluate(experiment, result, out); });
  stage_table(files, "history.tsv", [&](TableWriter& out) { write_history(result.outcome, out); });
  stage_table(files, "restarts.tsv",
              [&](TableWriter& out) { write_restarts(result.outcome, out); });
  if (const std::optional<Draws>& draws = result.outcome.draws) {
    const std::vector<NamedCell> cells = free_cells(result.outcome.model, data);
    stage_table(files, "draws.tsv", [&](TableWriter& out) { write_draws(*draws, cells, out); });
    stage_table(files, "intervals.tsv",
                [&](TableWriter& out) { write_intervals(*draws, cells, out); });
  }
  result.seconds = stopwatch.seconds();
  files.stage("metrics.json", metrics_json(experiment, result, fingerprint));
  // It marks a finished run, so it is absent until the other files are in place.
  // The draws of a run that this one replaces must not stay either.
  for (const char* const name : {"metrics.json", "draws.tsv", "intervals.tsv"})
    std::filesystem::remove(folder.path() / name);
  files.commit();
  return result;
}

}  // namespace baum
