#pragma once

#include "baum/base/options.hpp"

namespace baum {

/// The version of model files that this release writes.
inline constexpr int model_format = 1;

/// In a sweep's folder, it leads to the best run.
inline constexpr const char* best_run_link = "best";

/// The keys at the top of a config, and in its blocks. `data` has the reader's own as well.
const Schema& config_schema();
const Schema& model_schema();
const Schema& data_schema();
const Schema& validation_schema();
const Schema& diagnostics_schema();

/// The component that a block such as "model.transition" holds when it names none.
const std::string& default_type(const std::string& block);
bool is_component(const std::string& block);

/// A path or a list of paths, so written that it means the same in any file.
Setting absolute_paths(const Setting& paths);

/// Sets a dotted key. A component that gets another type loses the keys of its old one.
void assign(Setting& config, const std::string& key, const Setting& value);
/// Replaces each name of a .npy file among the parameters by its table.
void load_tables(Setting& config);

/// The KEY of `KEY=VALUE`.
std::string key_of(const std::string& assignment);
/// Applies one `KEY=VALUE`, whose key is dotted and whose value is YAML.
void apply_override(Setting& config, const std::string& assignment);

/// `config` as a model, which may be a stranger's. What a file gave can add no library, since
/// loading one runs its code, and can name only the files beside it, apart from the data of a run.
Setting as_model_file(Setting config);

/// A config or model file with its overrides applied. A run's folder stands for its model, and a
/// sweep's for the best. Those, and any file with a `format`, are taken `as_model_file`.
Setting load_config(const std::filesystem::path& file, const Names& overrides);

}  // namespace baum
