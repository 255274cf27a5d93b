#pragma once

#include "baum/experiment/run.hpp"

namespace baum {

/// Checks every run of a config's sweep, does those that are not finished, and ranks them all.
/// `environment` has its executor.
Finished run_sweep(const Setting& config, const Names& overrides, const Environment& environment,
                   const RunOptions& options);

}  // namespace baum
