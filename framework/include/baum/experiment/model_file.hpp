#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "baum/base/setting.hpp"

// A model on disk: a YAML file, with its large tables in .npy files beside it, and its long
// lists of words in .lines files.

namespace baum {

inline constexpr std::array blocks_with_tables = {"model", "memory", "decoder", "classes"};

struct FileContents {
  std::string name;
  std::string bytes;
};

/// The files that hold `model_file` under `name`, such as "model.yaml". That one comes last.
std::vector<FileContents> encode_model(const Setting& model_file, const std::string& name);

/// Writes those files, each whole or not at all.
void save_model(const Setting& model_file, const std::filesystem::path& path);

/// One of those blocks with each name of such a file replaced by its contents. A file can name only
/// files in its own folder.
Setting with_tables_loaded(Setting model);

}  // namespace baum
