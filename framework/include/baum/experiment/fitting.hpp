#pragma once

#include "baum/experiment/experiment.hpp"

namespace baum {

/// Data as one of an executor's processes holds it.
struct Holding {
  /// With several processes, what all have in common: the data, or a sample if there is much.
  Intake intake;
  Dataset own;  ///< Its share; with one process, `intake.data`.

  /// Its share, a portion at a time if that is in an archive.
  void for_each_portion(const std::function<void(const Dataset&)>& visit) const {
    baum::for_each_portion(own, intake.archive.get(), visit);
  }
};

Holding share_out(Intake intake, const Executor& executor);

/// A model with its training data and trainer, read and checked.
struct Fitting {
  Fitting(const Registry& registry, const Options& config, const Feed& feed,
          const Environment& environment);

  /// Afterwards `setup.model` is the fitted model.
  Outcome run(const Checkpoints& checkpoints = {});
  /// Calls `work` with what training on `held` takes: `data`, or a part of it.
  void with_training(const Holding& held, const Checkpoints& checkpoints,
                     const std::function<void(const Training&)>& work) const;
  /// Whether labels have said which state is which.
  bool is_supervised() const { return !hides_labels && !data.intake.data.labels().empty(); }

  bool has_classes() const { return !classes.empty(); }

  /// What model.yaml holds after `run`, given its `data` block.
  Setting model_file(Setting data_block) const;

  std::string classes;  ///< `data.classes`. With any, see `fit_classes` instead of `run`.
  bool hides_labels;
  std::unique_ptr<Trainer> trainer;
  Setup setup;
  Random random;
  Holding data;    ///< Hidden labels are in it, with symbols of their own.
  Setting memory;  ///< The config's; after `run`, the trainer's.
};

/// All that a run needs, so that mistakes show before any training starts.
struct Experiment {
  explicit Experiment(const Setting& given, const Environment& environment = {});

  /// The config with every default filled in: running it repeats the run.
  Setting resolved() const;

  Options config;
  Options diagnostics;
  std::unique_ptr<Registry> registry;
  DataSource source;
  Fitting fitting;
  Setting validation;  ///< With its defaults filled in; null if there is none.
  std::optional<Holding> test;
};

}  // namespace baum
