#include "baum/experiment/experiment.hpp"

#include <algorithm>

#include "baum/algorithm/future.hpp"
#include "baum/data/byte_file.hpp"
#include "baum/experiment/config.hpp"
#include "experiment/assembly.hpp"

namespace baum {
namespace {

/// A classifier's file with the chosen class as its model. Any other is left as it is.
Setting with_class_chosen(Setting config) {
  const Setting classes = config["classes"];
  const Setting& chosen = config["class"];
  if (classes.is_null() && !chosen.is_null())
    chosen.refuse("this model has no classes to choose from");
  if (classes.is_null()) return config;
  Names names;
  for (const Setting& own : classes.as_items()) names.push_back(own["name"].as_text());
  if (chosen.is_null()) {
    classes.refuse(cat("this is one model for each class (", list_of(names),
                       "); use `baum classify`, or choose one with class=NAME"));
  }
  const auto found = std::ranges::find(names, chosen.as_text());
  if (found == names.end())
    chosen.refuse(
        cat("there is no class ", quote(chosen.as_text()), suggest(chosen.as_text(), names)));
  if (!config["model"].is_null())
    config["model"].refuse("a classifier's models are under `classes`");
  config.set("model", classes.as_items()[found - names.begin()]["model"]);
  for (const char* const key : {"classes", "class", "free_parameters"}) config.erase(key);
  return config;
}

void require_labels(bool has_any, const Position& position) {
  if (!has_any)
    throw InputError(position.at(0),
                     "there are no labels to use; name their column with data.labels");
}

Files plugin_places(const Setting& plugins) {
  Files places;
  for (const Setting& place : plugins.as_items()) {
    std::error_code error;
    if (!std::filesystem::exists(places.emplace_back(place.as_path()), error)) {
      place.refuse(cat("there is no plugin folder or library ", printable(places.back().string())));
    }
  }
  return places;
}

}  // namespace

Model make_model(const Registry& registry, const Options& options, const States& states) {
  const Context context{{states, options["start"], options["end"]}};
  auto transition =
      registry.make<Transition>(options["transition"], context, default_type("model.transition"));
  return {std::move(transition), registry.make<Emission>(options["emission"], context),
          options["frozen"]};
}

Options model_options(const Options& config) {
  if (config["model"].is_null()) config["model"].refuse("there is no `model` block");
  Options model(model_schema(), config["model"], "model");
  if (model["emission"].is_null()) {
    config["model"].refuse("the model needs an emission, such as `emission: gaussian`");
  }
  return model;
}

States given_states(const Options& config) {
  const Setting states = model_options(config)["states"];
  if (states.is_null()) throw IncompleteModel(config["model"].position(), {"model.states"});
  return States::from(states);
}

Setting with_memory(Setting model_file, const Setting& trainer, const Setting& memory) {
  if (memory.is_null()) return model_file;
  model_file.set("trainer", trainer);
  model_file.set("memory", memory);
  return model_file;
}

std::shared_ptr<const Executor> executor_for(const Registry& registry, const Setting& block,
                                             const Environment& environment) {
  if (environment.executor) return environment.executor;
  return supervised(
      registry.make<Executor>(block, {.threads = environment.threads}, default_type("executor")),
      environment.poll);
}

std::unique_ptr<Registry> registry_for(const Setting& config, const Environment& environment) {
  auto registry = Registry::standard(plugin_places(config["plugins"]));
  for (const Offer& offer : environment.offers) registry->add(offer);
  return registry;
}

Setup::Setup(const Registry& registry, const Options& config, const States& states,
             const Environment& environment)
    : model(make_model(registry, model_options(config), states)), seed(config["seed"]) {
  const Context context{
      {states}, &registry, environment.threads, static_cast<std::uint64_t>(seed.as_integer())};
  inference = registry.make<Inference>(config["inference"], context, default_type("inference"));
  decoder = registry.make<Decoder>(config["decoder"], context, default_type("decoder"));
  executor = executor_for(registry, config["executor"], environment);
  decoder->check(model);
}

Request Setup::request(bool with_labels) const {
  Request wanted = model.request(with_labels);
  wanted.for_each = std::bind_front(&Executor::for_each, executor.get());
  return wanted;
}

Setting Setup::model_file(Setting data) const {
  Setting whole = Setting::map();
  whole.set("format", Setting::integer(model_format));
  whole.set("free_parameters",
            Setting::integer(static_cast<std::int64_t>(model.free_parameters())));
  whole.set("model", model.save());
  whole.set("data", std::move(data));
  whole.set("inference", inference->settings());
  whole.set("decoder", decoder->pinned());
  if (decoder->claim() == Claim::posterior_draws) whole.set("seed", seed);
  return whole;
}

SavedModel::SavedModel(const Setting& config, const Environment& environment)
    : config_(config_schema(), with_class_chosen(as_model_file(config)), "the config"),
      registry_(registry_for(config_.values(), environment)),
      setup_(*registry_, config_, given_states(config_), environment) {
  setup_.model.require_complete(config_["model"].position());
  // What an override names is checked even where it is not used.
  if (config_["trainer"].position().is_override())
    registry_->make<Trainer>(config_["trainer"], {}, default_type("trainer"));
  const auto is_overridden = [](const Setting& value) { return value.position().is_override(); };
  if (std::ranges::any_of(config_["data"].items(), is_overridden))
    DataSource::check_keys(*registry_, config_["data"]);
}

Dataset SavedModel::read(const std::filesystem::path& file, bool with_labels) const {
  return read(source(file), setup_.request(with_labels));
}

Dataset SavedModel::read(const DataSource& source, const Request& request) {
  Dataset data = collect(request, source.feed(source.test()));
  if (request.labels) require_labels(!data.labels().empty(), data.position(0));
  return data;
}

Dataset SavedModel::read_covariates(const Feed& feed) const {
  const Request request = setup_.model.covariate_request();
  if (Collector(request).covariates().empty()) throw InputError("this model has no covariates");
  return collect(request, feed);
}

Dataset SavedModel::read_covariates(const std::filesystem::path& file) const {
  // The keys that name columns of the observed data do not hold here.
  Setting block = config_["data"];
  block.erase("columns");
  const DataSource source(*registry_, block, file);
  return read_covariates(source.feed(source.test()));
}

LongRun SavedModel::long_run(const Dataset* covariates) const {
  const Transition& transition = setup_.model.transition();
  if (transition.covariates().empty()) return LongRun(transition);
  Future future(setup_.model, covariates);
  future.open(0, 1);
  return LongRun(transition, future.covariates(0));
}

// A stream is filtered exactly, so it cannot stand in for an approximate inference. And an open
// vocabulary is known only at the end.
bool SavedModel::can_listen() const {
  return setup_.inference->is_exact() &&
         std::ranges::none_of(setup_.model.emission().columns({}), &ColumnSpec::is_open);
}

void SavedModel::listen(bool with_labels, const Listener& listener) const {
  const DataSource source(*registry_, config_["data"], "-");
  Collector collector(setup_.model.request(with_labels));
  bool has_labels = false;
  bool is_handing_on = false;
  const auto hand_on = [&] {
    is_handing_on = true;
    const std::optional<Arrivals> arrivals = collector.drain();
    if (arrivals && with_labels && !has_labels) {
      has_labels = std::ranges::any_of(arrivals->storage.labels[0].symbols,
                                       [](Symbol label) { return label != missing_symbol; });
    }
    listener(arrivals ? &*arrivals : nullptr, collector.sequences_ended());
    is_handing_on = false;
  };
  const BeforeReading hook(hand_on);
  try {
    source.feed(source.test())(collector);
  } catch (const InputError&) {
    if (is_handing_on) throw;
    collector.drop_unfinished_step();
    hand_on();  // what came before a bad value is answered, however the input was cut into reads
    throw;
  }
  collector.end_sequences();
  hand_on();
  collector.finish_draining();
  if (with_labels) require_labels(has_labels, Position::in_file("standard input"));
}

std::size_t SavedModel::free_parameters() const {
  const Setting& recorded = config_["free_parameters"];
  return recorded.is_null() ? setup_.model.free_parameters() : recorded.as_integer();
}

Setting SavedModel::model_file() const {
  Setting data = DataSource::for_new_data(config_["data"]);
  for (const Offer* reader :
       data.keys().empty() ? std::vector<const Offer*>() : registry_->offers("reader")) {
    for (const Option& option : reader->declaration.options) {
      if (option.describes_files) data.erase(option.name);
    }
  }
  Setting whole = setup_.model_file(std::move(data));
  whole.set("free_parameters", Setting::integer(static_cast<std::int64_t>(free_parameters())));
  return with_memory(std::move(whole), config_["trainer"], config_["memory"]);
}

std::vector<ColumnSpec> SavedModel::columns() const {
  const Setting& names = config_["data"]["columns"];
  std::vector<ColumnSpec> specs =
      blaming(names.position(), [&] { return setup_.model.emission().columns(names.as_names()); });
  const auto observed = std::ranges::count(specs, false, &ColumnSpec::is_input);
  for (std::size_t index = 0; index < specs.size(); ++index) {
    if (!specs[index].name.empty()) continue;
    specs[index].name = observed > 1                              ? cat('x', index)
                        : specs[index].kind == ColumnKind::symbol ? "symbol"
                                                                  : "value";
  }
  return specs;
}

}  // namespace baum
