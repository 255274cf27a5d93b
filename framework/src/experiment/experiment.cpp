#include "baum/experiment/experiment.hpp"

#include "baum/base/log.hpp"
#include "baum/experiment/config.hpp"

namespace baum {
namespace {

Options model_options(const Options& config) {
  if (config["model"].is_null()) config["model"].refuse("there is no `model` block");
  Options model(model_schema(), config["model"], "model");
  if (model["emission"].is_null()) {
    config["model"].refuse("the model needs an emission, such as `emission: gaussian`");
  }
  return model;
}

Model make_model(const Registry& registry, const Options& options, const States& states) {
  const Context context{{states, options["start"], options["end"]}};
  auto transition =
      registry.make<Transition>(options["transition"], context, default_type("model.transition"));
  return {std::move(transition), registry.make<Emission>(options["emission"], context),
          options["frozen"]};
}

States given_states(const Options& config) {
  const Setting states = model_options(config)["states"];
  if (states.is_null())
    config["model"].refuse("the model needs `states`: a count or a list of names");
  return States::from(states);
}

/// The emission needs the states before it can say how to read the observations, so the labels are
/// read first on their own.
States states_for_run(const Options& config, const DataSource& source) {
  if (model_options(config)["states"].is_null()) {
    const Dataset labelled = source.read(
        source.train(),
        {.observations = [](const Names& /*offered*/) { return std::vector<ColumnSpec>(); },
         .labels = ColumnSpec{"label", ColumnKind::symbol}});
    for (const Column& labels : labelled.labels()) {
      return States::from(
          Setting::list(labels.spec.symbols->names()).placed(labelled.position(0).at(0)));
    }
  }
  return given_states(config);
}

}  // namespace

std::unique_ptr<Registry> registry_for(const Setting& config, bool trusts_file) {
  const Setting& plugins = config["plugins"];
  if (!trusts_file && !plugins.position().is_override()) {
    if (!plugins.as_items().empty()) {
      log_notice(
          "a model file cannot load libraries, so its `plugins` key is ignored; if they are "
          "needed, give plugins=[...] on the command line or set BAUM_PLUGIN_PATH");
    }
    return Registry::standard();
  }
  Files places;
  for (const Setting& place : plugins.as_items()) {
    std::error_code error;
    if (!std::filesystem::exists(places.emplace_back(place.as_path()), error)) {
      place.refuse(cat("there is no plugin folder or library ", printable(places.back().string())));
    }
  }
  return Registry::standard(places);
}

Setup::Setup(const Registry& registry, const Options& config, const States& states,
             std::size_t threads)
    : model(make_model(registry, model_options(config), states)) {
  const Context context{{states}, &registry, threads};
  inference = registry.make<Inference>(config["inference"], context, default_type("inference"));
  decoder = registry.make<Decoder>(config["decoder"], context, default_type("decoder"));
  executor = registry.make<Executor>(config["executor"], context, default_type("executor"));
  decoder->check(model);
}

SavedModel::SavedModel(const Setting& config, std::size_t threads)
    : config_(config_schema(), config, "the config"),
      registry_(registry_for(config, false)),
      setup_(*registry_, config_, given_states(config_), threads) {
  blaming(config_["model"].position(), [this] { setup_.model.require_complete(); });
}

Dataset SavedModel::read(const std::filesystem::path& file) const {
  const DataSource source(*registry_, config_["data"], file);
  return source.read(source.test(), setup_.model.request(false));
}

std::vector<ColumnSpec> SavedModel::columns() const {
  const Setting& names = config_["data"]["columns"];
  std::vector<ColumnSpec> specs =
      blaming(names.position(), [&] { return setup_.model.emission().columns(names.as_names()); });
  for (std::size_t index = 0; index < specs.size(); ++index) {
    if (!specs[index].name.empty()) continue;
    specs[index].name = specs.size() > 1                          ? cat('x', index)
                        : specs[index].kind == ColumnKind::symbol ? "symbol"
                                                                  : "value";
  }
  return specs;
}

Experiment::Experiment(const Setting& given, std::size_t threads)
    : config(config_schema(), given, "the config"),
      registry(registry_for(given, true)),
      source(*registry, config["data"]),
      setup(*registry, config, states_for_run(config, source), threads),
      train(source.read(source.train(), setup.model.request(true))),
      trainer(registry->make<Trainer>(
          config["trainer"], {{setup.model.states()}, nullptr, threads},
          train.is_fully_labelled() ? "supervised" : default_type("trainer"))) {
  trainer->check(setup.model);
  if (trainer->learns()) {
    setup.model.adapt(train);  // the test data is read against the training data's symbols
  } else {
    blaming(config["model"].position(), [this] { setup.model.require_complete(); });
  }
  if (!source.test().empty()) test = source.read(source.test(), setup.model.request(true));
}

Setting Experiment::resolved() const {
  Setting model = model_options(config).values();
  model.set("states", setup.model.states().save());
  model.set("transition", setup.model.transition().settings());
  model.set("emission", setup.model.emission().settings());

  Setting whole = Setting::map();
  whole.set("seed", config["seed"]);
  whole.set("data", source.resolved());
  whole.set("model", std::move(model));
  whole.set("inference", setup.inference->settings());
  whole.set("decoder", setup.decoder->settings());
  whole.set("trainer", trainer->settings());
  whole.set("executor", setup.executor->settings());
  if (!config["plugins"].is_null()) whole.set("plugins", absolute_paths(config["plugins"]));
  return whole;
}

Setting Experiment::model_file() const {
  Setting whole = Setting::map();
  whole.set("format", Setting::integer(model_format));
  whole.set("model", setup.model.save());
  whole.set("data", source.for_model());
  whole.set("inference", setup.inference->settings());
  whole.set("decoder", setup.decoder->settings());
  return whole;
}

}  // namespace baum
