#pragma once

#include "baum/experiment/data_source.hpp"
#include "baum/model/long_run.hpp"

namespace baum {

class Shelf;

/// What the calling program adds to a config.
struct Environment {
  std::size_t threads = 0;    ///< 0: every core that the process may use.
  std::vector<Offer> offers;  ///< Components of its own.
  /// Called between tasks, from any thread. It may throw, to stop the work.
  std::function<void()> poll;
  /// What the runs of a sweep share. The executor then stands in for the config's.
  std::shared_ptr<const Executor> executor;
  std::shared_ptr<Shelf> shelf;
};

/// The plugins that `config` can name.
std::unique_ptr<Registry> registry_for(const Setting& config, const Environment& environment = {});

/// The executor that a block names, unless the environment has one.
std::shared_ptr<const Executor> executor_for(const Registry& registry, const Setting& block,
                                             const Environment& environment);

/// The components that a config names, assembled and checked against each other.
struct Setup {
  Setup(const Registry& registry, const Options& config, const States& states,
        const Environment& environment);

  /// The decoder, if it finds words in raw text.
  const TextDecoder* text_decoder() const {
    return dynamic_cast<const TextDecoder*>(decoder.get());
  }
  Problem problem(const Dataset& data) const { return {model, data, *executor}; }
  /// The model's request, which takes data in on the executor's threads.
  Request request(bool with_labels) const;
  /// What model.yaml holds, given its `data` block.
  Setting model_file(Setting data) const;

  Model model;
  std::unique_ptr<Inference> inference;
  std::unique_ptr<Decoder> decoder;
  std::shared_ptr<const Executor> executor;
  Setting seed;
};

/// A complete model with its algorithms, from any config with a `model:` block.
///
/// What comes from a file is not trusted: see `as_model_file`.
class SavedModel {
 public:
  /// A classifier's file must choose one `class`.
  explicit SavedModel(const Setting& config, const Environment& environment = {});

  const Setup& setup() const { return setup_; }
  Random random() const { return Random(config_["seed"].as_integer()); }
  /// New data. With its labels, every algorithm holds those steps to them.
  Dataset read(const Feed& feed, bool with_labels = false) const {
    return collect(setup_.request(with_labels), feed);
  }
  /// The same from a file or a folder, which must then have labels. "-" is standard input.
  Dataset read(const std::filesystem::path& file, bool with_labels = false) const;
  /// Where that comes from, with the model's options. It must not outlive this.
  DataSource source(const std::filesystem::path& file) const {
    return {*registry_, config_["data"], file};
  }
  static Dataset read(const DataSource& source, const Request& request);
  const Registry& registry() const { return *registry_; }
  /// Whether standard input can be answered as it comes.
  bool can_listen() const;
  /// Covariates alone, for steps that are to be sampled or forecast.
  Dataset read_covariates(const Feed& feed) const;
  Dataset read_covariates(const std::filesystem::path& file) const;
  /// With covariates, the chain's behaviour is that at their first row.
  LongRun long_run(const Dataset* covariates) const;
  /// Hands on standard input as it comes: each time before waiting for more, and at its end. The
  /// listener gets any new pieces, and how many sequences are known to be over.
  using Listener = std::function<void(const Arrivals*, std::size_t ended)>;
  void listen(bool with_labels, const Listener& listener) const;
  /// As the file records it, or else as the model has it.
  std::size_t free_parameters() const;
  /// What its model file holds; `save_model` writes that.
  Setting model_file() const;
  /// The model's columns under the names that it would read them by.
  std::vector<ColumnSpec> columns() const;

 private:
  Options config_;
  std::unique_ptr<Registry> registry_;
  Setup setup_;
};

}  // namespace baum
