#pragma once

#include "baum/base/options.hpp"

namespace baum {

/// The version of model files that this release writes.
inline constexpr int model_format = 1;

/// The keys at the top of a config, under `model`, and under `data` beside the reader's own.
const Schema& config_schema();
const Schema& model_schema();
const Schema& data_schema();

/// The component that a block such as "model.transition" holds when it names none.
const std::string& default_type(const std::string& block);

/// A path or a list of paths, so written that it means the same in any file.
Setting absolute_paths(const Setting& paths);

/// Applies one `KEY=VALUE`, whose key is dotted and whose value is YAML.
void apply_override(Setting& config, const std::string& assignment);

/// A config or model file with its overrides applied. A folder stands for the model.yaml in it.
Setting load_config(const std::filesystem::path& file, const Names& overrides);

}  // namespace baum
