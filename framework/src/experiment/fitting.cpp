#include "baum/experiment/fitting.hpp"

#include "baum/data/excerpts.hpp"
#include "baum/experiment/config.hpp"
#include "baum/experiment/yaml.hpp"
#include "experiment/assembly.hpp"
#include "experiment/class_run.hpp"
#include "experiment/shelf.hpp"
#include "experiment/validation.hpp"

namespace baum {
namespace {

/// Up to this much, every process keeps all the data, and so starts exactly as one alone would.
constexpr std::size_t most_common_bytes = 32'000'000;

std::string source_of_classes(const Options& config) {
  const Setting& given = config["data"]["classes"];
  return given.is_null() ? "" : given.as_text();
}

bool asks_to_hide_labels(const Options& config) {
  const Setting& given = config["data"]["hide_labels"];
  return (!given.is_null() && given.as_flag()) || source_of_classes(config) == "label";
}

/// How much of the training data may be in memory before it goes to an archive; 0 for any.
std::size_t most_bytes_for(const Options& config, const Trainer* trainer, std::size_t processes) {
  if (!config["validation"].is_null() || !source_of_classes(config).empty()) return 0;
  if (processes > 1) return most_common_bytes;
  const bool needs_all =
      asks_to_hide_labels(config) || !config["diagnostics"]["bootstrap"].is_null();
  return trainer == nullptr || needs_all ? 0 : trainer->most_bytes();
}

Dataset warmed_up(const Dataset& data, std::size_t steps) {
  Excerpts copies;
  for (std::size_t sequence = 0; sequence < data.size(); ++sequence) {
    copies.add(data, sequence);
    copies.warm_up(steps);
  }
  return std::move(copies).finish();
}

/// `collect_within`, through the shelf if there is one. `part` is "train" or "test".
Intake take_in(const Options& config, const Environment& environment, const std::string& part,
               std::size_t most_bytes, const Request& request, const Feed& feed, bool may_cut,
               bool is_shared = false) {
  const auto read = [&](const Request& own) -> Intake {
    if (const Setting& steps = config["data"]["warm_up"]; !steps.is_null())
      return {warmed_up(collect(own, feed), positive_count("warm_up", steps))};
    const Random random(config["seed"].as_integer());
    Intake intake = collect_within(most_bytes, own, feed, random, may_cut);
    return is_shared ? sampled_beyond(most_bytes, std::move(intake), random, may_cut) : intake;
  };
  if (!environment.shelf) return read(request);
  Setting block = config["data"];
  block.set(part, absolute_paths(block[part]));
  return environment.shelf->data(cat(part, ' ', most_bytes, ' ', write_yaml(block)), request, read);
}

/// The emission needs the states before it can say how to read the observations, so the labels are
/// read first on their own.
States states_for_training(const Options& config, const Feed& feed, const Trainer* trainer,
                           const Environment& environment) {
  if (!model_options(config)["states"].is_null() || source_of_classes(config) == "label")
    return given_states(config);
  const auto none = [](const Names& /*offered*/) { return std::vector<ColumnSpec>(); };
  const Request request{.observations = none, .labels = ColumnSpec{"label", ColumnKind::symbol}};
  const std::size_t processes = environment.executor ? environment.executor->processes() : 1;
  const Dataset labelled = take_in(config, environment, "train",
                                   most_bytes_for(config, trainer, processes), request, feed, true)
                               .data;
  for (const Column& labels : labelled.labels()) {
    // States that never saw the labels must not bear their names.
    if (asks_to_hide_labels(config)) return States(labels.spec.symbols->size());
    return States::from(
        Setting::list(labels.spec.symbols->names()).placed(labelled.position(0).at(0)));
  }
  return given_states(config);
}

std::unique_ptr<Trainer> make_trainer(const Registry& registry, const Options& config,
                                      const Environment& environment, const std::string& fallback) {
  const Setting& block = config["trainer"];
  if (fallback.empty() && !block.is_scalar() && block["type"].is_null()) return nullptr;
  return registry.make<Trainer>(block, {.threads = environment.threads}, fallback);
}

/// For labels that only measure, and so may be absent, or other than the states.
Request with_any_labels(const Setup& setup) {
  Request request = setup.request(false);
  request.labels = {"label", ColumnKind::symbol};
  request.needs_labels = false;
  return request;
}

/// Refuses a trainer that does not suit the model before reading, which may take long.
Holding read_for(const Trainer* trainer, const Setup& setup, const Options& config,
                 const Feed& feed, const Environment& environment) {
  if (trainer != nullptr) trainer->check(setup.model);
  const Request request =
      asks_to_hide_labels(config) ? with_any_labels(setup) : setup.request(true);
  return share_out(
      take_in(config, environment, "train",
              most_bytes_for(config, trainer, setup.executor->processes()), request, feed,
              !setup.model.transition().is_anchored(), setup.executor->processes() > 1),
      *setup.executor);
}

}  // namespace

Holding share_out(Intake intake, const Executor& executor) {
  if (executor.processes() == 1) return {intake, intake.data};
  Dataset own = share_of(intake, executor.process(), executor.processes());
  return {{std::move(intake.data)}, std::move(own)};
}

Fitting::Fitting(const Registry& registry, const Options& config, const Feed& feed,
                 const Environment& environment)
    : classes(source_of_classes(config)),
      hides_labels(asks_to_hide_labels(config)),
      trainer(make_trainer(registry, config, environment, "")),
      setup(registry, config, states_for_training(config, feed, trainer.get(), environment),
            environment),
      random(config["seed"].as_integer()),
      data(read_for(trainer.get(), setup, config, feed, environment)),
      memory(config["memory"]) {
  if (!trainer) {
    const bool has_gaps =
        !is_supervised() || (data.own.size() > 0 && !data.own.is_fully_labelled());
    const bool is_counted = total_of(*setup.executor, has_gaps ? 1 : 0) == 0;
    trainer = make_trainer(registry, config, environment,
                           is_counted ? "supervised" : default_type("trainer"));
    trainer->check(setup.model);
  }
  if (!trainer->learns()) setup.model.require_complete(config["model"].position());
}

void Fitting::with_training(const Holding& held, const Checkpoints& checkpoints,
                            const std::function<void(const Training&)>& work) const {
  const auto seen = [&](const Dataset& all) { return hides_labels ? all.without_labels() : all; };
  const bool is_shared = setup.executor->processes() > 1;
  const Dataset own = seen(held.own);
  const std::optional<Dataset> common =
      is_shared ? std::optional(seen(held.intake.data)) : std::nullopt;
  work({.data = own,
        .inference = *setup.inference,
        .executor = *setup.executor,
        .random = random,
        .archive = held.intake.archive.get(),
        .memory = memory,
        .common = common ? &*common : nullptr,
        .checkpoints = checkpoints});
}

Outcome Fitting::run(const Checkpoints& checkpoints) {
  std::unique_ptr<Outcome> outcome;
  with_training(data, checkpoints, [&](const Training& training) {
    const auto work = [&] {
      outcome = std::make_unique<Outcome>(fit(*trainer, setup.model, training));
    };
    together(training.executor, work, Executor::Scope::everything);
  });
  setup.model = outcome->model;
  memory = outcome->memory;
  return std::move(*outcome);
}

Setting Fitting::model_file(Setting data_block) const {
  return with_memory(setup.model_file(std::move(data_block)), trainer->settings(), memory);
}

Experiment::Experiment(const Setting& given, const Environment& environment)
    : config(config_schema(), given, "the config"),
      diagnostics(diagnostics_schema(), config["diagnostics"], "diagnostics"),
      registry(registry_for(given, environment)),
      source(*registry, config["data"]),
      fitting(*registry, config, source.feed(source.train()), environment),
      validation(check_validation(fitting, config["validation"])) {
  const bool refits = !validation.is_null() || diagnostics["bootstrap"].as_integer() > 0;
  if (refits && (!fitting.trainer->learns() || !fitting.memory.is_null())) {
    (validation.is_null() ? diagnostics["bootstrap"] : config["validation"])
        .refuse("this needs a trainer that learns the model afresh from the data");
  }
  if (fitting.has_classes()) check_classes(*this);
  if (source.test().empty()) return;
  Setup& setup = fitting.setup;
  if (fitting.trainer->learns())
    setup.model.adapt(fitting.data.intake.data);  // the test data needs its symbols
  Request request = with_any_labels(setup);       // it may have one that training never saw
  if (fitting.is_supervised()) request.usual_labels = setup.model.states().vocabulary();
  const std::size_t most_bytes =
      setup.executor->processes() > 1 && !fitting.has_classes() ? most_common_bytes : 0;
  test = share_out(take_in(config, environment, "test", most_bytes, request,
                           source.feed(source.test()), true, most_bytes > 0),
                   *setup.executor);
}

Setting Experiment::resolved() const {
  const Setup& setup = fitting.setup;
  Setting model = model_options(config).values();
  model.set("states", setup.model.states().save());
  model.set("transition", setup.model.transition().pinned());
  model.set("emission", setup.model.emission().pinned());

  Setting whole = Setting::map();
  whole.set("seed", config["seed"]);
  whole.set("data", source.resolved());
  whole.set("model", std::move(model));
  whole.set("inference", setup.inference->settings());
  whole.set("decoder", setup.decoder->pinned());
  whole.set("trainer", fitting.trainer->settings());
  if (!config["memory"].is_null()) whole.set("memory", config["memory"]);
  whole.set("executor", setup.executor->settings());
  if (!validation.is_null()) whole.set("validation", validation);
  if (!config["diagnostics"].is_null()) whole.set("diagnostics", diagnostics.values());
  if (!config["plugins"].is_null()) whole.set("plugins", absolute_paths(config["plugins"]));
  return whole;
}

}  // namespace baum
