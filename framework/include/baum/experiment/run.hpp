#pragma once

#include "baum/experiment/experiment.hpp"

namespace baum {

struct RunOptions {
  std::filesystem::path folder;  ///< Empty for runs/<name>-<hash>.
  std::string name = "run";
  /// Whether finished work is done again, and another run in that folder may be overwritten.
  bool replace = false;
  double checkpoint_seconds = 5;  ///< Of work between checkpoints; 0 saves every iteration.
};

/// What a job leaves. Only the first process has the summary.
struct Finished {
  std::filesystem::path folder;
  std::string summary;  ///< A few lines for people.
  bool is_sweep = false;
  std::size_t failed_runs = 0;     ///< Of a sweep. A single run throws instead.
  bool is_input_at_fault = false;  ///< For all of those.
};

/// All that a config asks for: one run, or a sweep of them.
class Job {
 public:
  /// `config` has had `overrides` applied, which a sweep must know to let them win.
  Job(Setting config, Names overrides, Environment environment);

  /// Whether this process is the one that speaks for all.
  bool is_first() const { return environment_.executor->process() == 0; }
  /// Trains, evaluates, decodes and reports, going on from whatever the folder already holds.
  Finished run(const RunOptions& options) const;

 private:
  Setting config_;
  Names overrides_;
  Environment environment_;
};

}  // namespace baum
