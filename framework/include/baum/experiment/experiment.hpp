#pragma once

#include "baum/experiment/data_source.hpp"

namespace baum {

/// The components that a config names, assembled and checked against each other.
struct Setup {
  Setup(const Registry& registry, const Options& config, const States& states, std::size_t threads);

  Model model;
  std::unique_ptr<Inference> inference;
  std::unique_ptr<Decoder> decoder;
  std::unique_ptr<Executor> executor;

  Problem problem(const Dataset& data) const { return {model, data, *executor}; }
};

/// A complete model with its algorithms, from any file with a `model:` block.
///
/// The file never adds to the plugin search, since loading a library runs its code. An override
/// may.
class SavedModel {
 public:
  /// `threads` is 0 for every core.
  explicit SavedModel(const Setting& config, std::size_t threads = 0);

  const Setup& setup() const { return setup_; }
  Random random() const { return Random(config_["seed"].as_integer()); }
  /// Reads new data, without its labels. "-" is standard input.
  Dataset read(const std::filesystem::path& file) const;
  /// The model's columns under the names that it would read them by.
  std::vector<ColumnSpec> columns() const;

 private:
  Options config_;
  std::unique_ptr<Registry> registry_;
  Setup setup_;
};

/// All that a run needs, read and checked before any training starts.
struct Experiment {
  explicit Experiment(const Setting& given, std::size_t threads = 0);

  /// The config with every default filled in: running it repeats the run.
  Setting resolved() const;
  /// What model.yaml holds.
  Setting model_file() const;

  Options config;
  std::unique_ptr<Registry> registry;
  DataSource source;
  Setup setup;
  Dataset train;
  std::optional<Dataset> test;
  std::unique_ptr<Trainer> trainer;
};

/// The plugins that `config` can name. Its `plugins:` key counts only if `trusts_file` is set or an
/// override gave it.
std::unique_ptr<Registry> registry_for(const Setting& config, bool trusts_file);

}  // namespace baum
