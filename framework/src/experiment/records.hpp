#pragma once

#include "baum/experiment/model_file.hpp"
#include "baum/experiment/run.hpp"

// What a run's folder says about the run, beside its config and model.

namespace baum {

/// Tells runs apart: a hash of the resolved config and of each data file's contents.
struct Fingerprint {
  Fingerprint(std::span<const FileContents> config, const DataSource& source);

  std::string identity;
  std::vector<std::pair<std::string, std::string>> files;  ///< Each path and its hash.
};

std::string metrics_json(const Experiment& experiment, const RunResult& result,
                         const Fingerprint& fingerprint);
/// A row for each iteration of the restart that gave the model.
void write_history(const Outcome& outcome, TableWriter& out);
/// Every restart, from its starting point on.
void write_restarts(const Outcome& outcome, TableWriter& out);

void write_draws(const Draws& draws, std::span<const NamedCell> cells, TableWriter& out);
void write_intervals(const Draws& draws, std::span<const NamedCell> cells, TableWriter& out);

}  // namespace baum
