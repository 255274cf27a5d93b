#include "baum/base/log.hpp"
#include "baum/experiment/config.hpp"
#include "experiment/single_run.hpp"
#include "experiment/sweep.hpp"

namespace baum {

Job::Job(Setting config, Names overrides, Environment environment)
    : config_(std::move(config)),
      overrides_(std::move(overrides)),
      environment_(std::move(environment)) {
  const Options keys(config_schema(), config_, "the config");
  environment_.executor =
      executor_for(*registry_for(config_, environment_), keys["executor"], environment_);
}

Finished Job::run(const RunOptions& options) const {
  HeldNotices notices;
  if (is_first()) notices.pass_on();
  Finished finished;
  const auto work = [&] {
    if (!config_["sweep"].is_null() || !config_["repeats"].is_null()) {
      finished = run_sweep(config_, overrides_, environment_, options);
    } else {
      Shelf shelf;
      Experiment experiment(config_, environment_);
      finished = run_once(experiment, Fingerprint(experiment, shelf), options, notices);
    }
  };
  together(*environment_.executor, work, Executor::Scope::everything);
  return finished;
}

}  // namespace baum
