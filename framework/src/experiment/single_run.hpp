#pragma once

#include "baum/base/log.hpp"
#include "baum/experiment/run.hpp"
#include "experiment/records.hpp"

namespace baum {

/// Whether a folder has all that a run leaves.
bool is_finished_run(const std::filesystem::path& folder);

/// Trains, evaluates and decodes, and writes the run's folder, unless that is done already.
/// `notices` has those of the run, for its report.
Finished run_once(Experiment& experiment, const Fingerprint& fingerprint, const RunOptions& options,
                  const HeldNotices& notices);

}  // namespace baum
