#pragma once

#include "baum/experiment/classes.hpp"
#include "baum/experiment/model_file.hpp"
#include "experiment/shelf.hpp"
#include "experiment/validation.hpp"

// What a run's folder says about the run, beside its model.

namespace baum {

/// Tells runs apart: a hash of the resolved config, and of the contents of its data and plugins.
struct Fingerprint {
  Fingerprint(const Experiment& experiment, Shelf& shelf);

  using Hashes = std::vector<std::pair<std::string, std::string>>;  ///< Each path and its hash.
  std::vector<FileContents> config;                                 ///< config.yaml comes last.
  Hashes data;
  Hashes plugins;
  std::string identity;
};

struct RunResult {
  /// Of the data whose segments are written.
  const Findings& shown() const { return test ? *test : train; }
  std::size_t free_parameters() const {
    return classes ? classes->classifier.free_parameters() : outcome.model.free_parameters();
  }
  /// Its labels against the states, or else its classes against those chosen.
  Table confusion(std::size_t most) const {
    return shown().confusion.table(
        classes ? States(classes->classifier.names) : outcome.model.states(), matching, most);
  }

  Outcome outcome;
  std::optional<Validation> validation;
  std::optional<ClassFit> classes;
  std::vector<Decoded> class_openings;
  Table intervals;  ///< From the bootstrap.
  Findings train;
  std::optional<Findings> test;
  Matching matching;
  std::optional<Decoded> opening;
  double training_seconds = 0;
  double seconds = 0;
};

std::string metrics_json(const Experiment& experiment, const RunResult& result,
                         const Fingerprint& fingerprint);
/// The metrics of a finished run but its provenance, under dotted names, as text. Null is empty.
using Metrics = std::vector<std::pair<std::string, std::string>>;
Metrics read_metrics(const std::filesystem::path& folder);

/// A row for each iteration of the restart that gave the model.
void write_history(const Outcome& outcome, TableWriter& out);
std::vector<Iterate> read_history(const std::filesystem::path& folder);
/// Every restart, from its starting point on.
void write_restarts(const Outcome& outcome, TableWriter& out);

void write_draws(const Draws& draws, std::span<const NamedCell> cells, TableWriter& out);
void write_intervals(const Draws& draws, std::span<const NamedCell> cells, TableWriter& out);
/// Rows for the sequences that are possible, with no header.
void write_residuals(const Setup& setup, const Dataset& data, const Random& random,
                     TableWriter& out);
Table fold_table(const Validation& validation);
/// From the rows of a bootstrap; empty if there are none.
Table interval_table(const Matrix& refits, const Model& model, const Dataset& data);

// For people.

/// What the run was and how it went, as pairs of a label and a text.
Table headlines(const Experiment& experiment, const RunResult& result);
/// Those, with the parameters and the segments.
std::string summarise(const Experiment& experiment, const RunResult& result);
std::string summary_line(std::string_view label, std::string_view text);
/// With its columns lined up.
std::string align_columns(const Table& table);

}  // namespace baum
