#include "baum/experiment/config.hpp"

#include <algorithm>
#include <map>

#include "baum/base/log.hpp"
#include "baum/experiment/model_file.hpp"
#include "baum/experiment/yaml.hpp"

namespace baum {
namespace {

/// The blocks that describe a component, and the type that each has when it names none.
const std::map<std::string, std::string> default_types = {
    {"model.transition", "dense"}, {"model.emission", ""},    {"inference", "scaled"},
    {"decoder", "viterbi"},        {"trainer", "baum_welch"}, {"executor", "threads"}};

Setting as_block(const Setting& setting) {
  if (setting.is_map()) return setting;
  Setting block = Setting::map().placed(setting.position());
  if (!setting.is_null()) block.set("type", setting);
  return block;
}

/// The component's block with another type. The file's keys were meant for the old one.
Setting retyped(const Setting& old, const std::string& default_type, const Setting& type) {
  Setting block = as_block(old);
  const std::string old_type = block["type"].is_scalar() ? block["type"].as_text() : default_type;
  if (!old_type.empty() && (!type.is_scalar() || type.as_text() != old_type)) {
    const bool was_overridden = block["type"].position().is_override();
    for (const std::string& key : Names(block.keys())) {
      if (was_overridden || !block[key].position().is_override()) block.erase(key);
    }
  }
  block.set("type", type);
  return std::move(block).placed(type.position());
}

/// `old`, which is at `path`, with `value` at the dotted keys in `rest` below it.
Setting assigned(const Setting& old, const std::string& path, std::string_view rest,
                 const Setting& value) {
  const auto component = default_types.find(path);
  const bool is_typed = component != default_types.end();
  if (is_typed && (rest == "type" || (rest.empty() && value.is_scalar()))) {
    return retyped(old, component->second, value);
  }
  if (rest.empty()) return value;

  const std::string key(path == "sweep" ? rest : rest.substr(0, rest.find('.')));
  rest.remove_prefix(std::min(key.size() + 1, rest.size()));
  if (key.empty()) value.refuse("the key has an empty part");
  if (old.is_list() || (old.is_scalar() && !is_typed)) {
    value.refuse(cat(path, " has no keys inside it; give its whole value"));
  }
  Setting block = old.is_null() ? Setting::map().placed(value.position()) : as_block(old);
  block.set(key, assigned(block[key], path.empty() ? key : cat(path, '.', key), rest, value));
  return block;
}

}  // namespace

const Schema& config_schema() {
  static const Schema schema = {
      {"format", Type::integer, "The version of a saved model's file.", Setting(), 1},
      {"free_parameters", Type::integer,
       "In a saved model, the count behind its AIC and BIC, since a zero that was learnt looks "
       "like one that was given.",
       Setting(), 0},
      {"seed", Type::integer, "Fixes every random choice.", Setting::integer(0), 0},
      {"data", Type::block, "The files, and their reader's options."},
      {"model", Type::block, "The states and the parameters."},
      {"classes", Type::block,
       "In a saved classifier, in place of `model`: each class's `name`, `prior` and `model`."},
      {"class", Type::text, "Opens one of those classes as a model of its own."},
      {"inference", Type::block, "Sums over paths.", Setting::text(default_type("inference"))},
      {"decoder", Type::block, "Chooses paths.", Setting::text(default_type("decoder"))},
      {"trainer", Type::block, "Unset: supervised if every step has a label, else baum_welch."},
      {"memory", Type::block,
       "In a model that online_em saved, the statistics of the data so far. With them it goes on "
       "to new data in one pass."},
      {"executor", Type::block, "Spreads the work.", Setting::text(default_type("executor"))},
      {"plugins", Type::paths, "More plugin folders or libraries."},
      {"validation", Type::block,
       "Also scores the model on parts of data.train that it was not fitted to."},
      {"diagnostics", Type::block, "More checks on the fit."},
      {"sweep", Type::block, "For each dotted key, a list of values. Every combination is run."},
      {"repeats", Type::integer, "Runs each combination with so many seeds, from `seed` up.",
       Setting(), 1},
      {.name = "rank_by",
       .help = "What a sweep is ranked by. Unset: the log-likelihood in validation, or else on the "
               "test data, or else train.bic.",
       .choices = {"validation.log_likelihood", "validation.accuracy", "test.log_likelihood",
                   "test.accuracy", "train.bic", "train.aic", "train.log_likelihood",
                   "train.accuracy", "validation.segment_f1", "validation.labelled_f1",
                   "test.segment_f1", "test.labelled_f1", "objective", "iterations",
                   "training_seconds"}},
  };
  return schema;
}

const Schema& model_schema() {
  static const Schema schema = {
      {"states", Type::block, "A count or a list of names. Unset: the labels in the data."},
      {"start", Type::table, "The first state's distribution."},
      {"end", Type::table, "Each state's probability of stopping, or true to learn them."},
      {"transition", Type::block, "How states follow each other.",
       Setting::text(default_type("model.transition"))},
      {"emission", Type::block, "How states produce observations."},
      {"frozen", Type::names, "What training leaves alone, such as start or emission.means."},
  };
  return schema;
}

const Schema& data_schema() {
  static const Schema schema = {
      {"train", Type::paths, "A file, a folder or a list of them."},
      {"test", Type::paths, "Held-out data, to score and decode."},
      {"type", Type::text, "The reader. Unset: the one for each file's extension, or else text."},
      {"extensions", Type::names, "Limits `type` to these of the extensions that readers claim."},
      {"warm_up", Type::integer,
       "The first so many steps of each sequence serve only as lags, and are not scored. A sweep "
       "over different lags sets it to the longest.",
       Setting(), 1},
      {"hide_labels", Type::flag,
       "If true, training never sees the labels. They only measure how well the states match "
       "them."},
      {.name = "classes",
       .help =
           "Fits one model for each class. A sequence's class is its name (or its file's) up to "
           "the first underscore, its file's folder, or its steps' label.",
       .choices = {"name", "folder", "label"}},
  };
  return schema;
}

const Schema& validation_schema() {
  static const Schema schema = {
      {"folds", Type::integer,
       "Holds out each of so many parts in turn. Unset: 5, or one `holdout`.", Setting(), 2,
       10'000},
      {"holdout", Type::number, "Holds out one part, with this share of the data.", Setting(),
       0.001, 0.9},
      {.name = "by",
       .help = "Parts are whole sequences drawn at random, or contiguous blocks of steps. Unset: "
               "sequences, if there are enough.",
       .choices = {"sequence", "block"}},
  };
  return schema;
}

const Schema& diagnostics_schema() {
  static const Schema schema = {
      {"residuals", Type::flag, "Writes residuals.tsv. The report plots them anyway.",
       Setting::flag(false)},
      {"bootstrap", Type::integer,
       "Refits so many simulated data sets, for the intervals in bootstrap.tsv.",
       Setting::integer(0), 0, 1e6},
  };
  return schema;
}

const std::string& default_type(const std::string& block) { return default_types.at(block); }

Setting absolute_paths(const Setting& paths) {
  namespace fs = std::filesystem;
  Setting list = Setting::list();
  for (const Setting& item : paths.as_items()) {
    // The last part is not resolved: a link's own extension chooses its reader.
    const fs::path path = fs::absolute(item.as_path());
    list.push_back(Setting::text(fs::weakly_canonical(path.parent_path()) / path.filename()));
  }
  return paths.is_list() ? list : list.items()[0];
}

void assign(Setting& config, const std::string& key, const Setting& value) {
  if (static_cast<std::size_t>(std::ranges::count(key, '.')) >= deepest_nesting)
    value.refuse(cat("nesting is deeper than the limit of ", deepest_nesting));
  config = assigned(config, "", key, value);
}

void load_tables(Setting& config) {
  for (const char* const key : blocks_with_tables) {
    if (!config[key].items().empty()) config.set(key, with_tables_loaded(config[key]));
  }
}

bool is_component(const std::string& block) { return default_types.contains(block); }

std::string key_of(const std::string& assignment) {
  return std::string(trim(std::string_view(assignment).substr(0, assignment.find('='))));
}

void apply_override(Setting& config, const std::string& assignment) {
  const Position position{
      std::make_shared<const Origin>(Origin{cat("override ", quote(assignment)), {}, true})};
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos || equals == 0 || !compose(assignment)) {
    throw InputError(position, "expected KEY=VALUE, such as model.states=3");
  }
  assign(config, key_of(assignment),
         parse_yaml(assignment.substr(equals + 1), position).placed(position));
}

Setting as_model_file(Setting config) {
  const auto is_from_file = [&](const char* key) {
    return !config[key].is_null() && config[key].position().origin &&
           config[key].position().origin->is_file;
  };
  if (is_from_file("plugins")) {
    log_notice(
        "a model file cannot load libraries, so its `plugins` key is ignored; if they are "
        "needed, give plugins=[...] yourself or set BAUM_PLUGIN_PATH");
    config.erase("plugins");
  }
  Setting data = config["data"];
  config = std::move(config).confined();
  if (!data.is_map()) return config;
  for (std::size_t index = 0; index < data.keys().size(); ++index) {
    if (data.keys()[index] != "train" && data.keys()[index] != "test")
      data.item(index) = std::move(data.item(index)).confined();
  }
  config.set("data", std::move(data));
  return config;
}

Setting load_config(const std::filesystem::path& file, const Names& overrides) {
  std::error_code ignored;
  const std::filesystem::path best = file / best_run_link;
  const std::filesystem::path run = std::filesystem::is_symlink(best, ignored) ? best : file;
  if (run == file && std::filesystem::exists(file / "ranking.tsv", ignored))
    throw InputError(Position::in_file(file),
                     "this sweep has no best run; name one of the folders in it");
  const bool is_folder = std::filesystem::is_directory(run, ignored);
  Setting config = read_yaml(is_folder ? run / "model.yaml" : file);
  if (config.is_null()) config = Setting::map().placed(config.position());
  if (!config.is_map()) config.refuse("expected a YAML map with keys such as `data` and `model`");
  if (const Setting& format = config["format"];
      !format.is_null() && format.as_integer() > model_format) {
    format.refuse(cat("format ", format.as_integer(),
                      " comes from a later release; this one reads format ", model_format));
  }
  if (is_folder || config.contains("format")) {
    if (!config["sweep"].is_null())  // it could set any key
      config["sweep"].refuse("a saved model has no sweep; without `format`, this is a config");
    config = as_model_file(std::move(config));
  }
  for (const std::string& assignment : overrides) apply_override(config, assignment);
  load_tables(config);
  return config;
}

}  // namespace baum
