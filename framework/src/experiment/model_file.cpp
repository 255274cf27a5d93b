#include "baum/experiment/model_file.hpp"

#include "baum/data/byte_file.hpp"
#include "baum/data/npy_file.hpp"
#include "baum/experiment/yaml.hpp"
#include "experiment/staged_files.hpp"

namespace baum {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_inline_text = 10'000;

/// `setting` with `replace(value, path)` in place of each value under a key, at any depth.
template <typename Replace>
Setting rewritten(Setting setting, const std::string& path, const Replace& replace) {
  for (std::size_t index = 0; index < setting.items().size(); ++index) {
    Setting& item = setting.item(index);
    const auto inner_path = [&] {
      return cat(path, '.', setting.is_map() ? setting.keys()[index] : std::to_string(index));
    };
    if (!item.items().empty()) {
      item = rewritten(std::move(item), inner_path(), replace);
    } else if (setting.is_map()) {
      item = replace(item, inner_path());
    }
  }
  return setting;
}

Setting loaded(const Setting& value, const std::string& path) {
  // A class or a column may well have a name such as "n.lines".
  const std::string key = path.substr(path.rfind('.'));
  if (!value.is_scalar() || key == ".name") return value;
  if (value.as_text().ends_with(key + ".lines")) {
    const fs::path file = value.as_path_beside();
    std::string text;
    blaming(Position::in_file(file), [&] { ByteFile(file).read_rest(text); });
    return Setting::text(std::move(text)).placed(value.position());
  }
  if (!value.as_text().ends_with(".npy")) return value;
  const NpyFile file(value.as_path_beside());
  Matrix table = blaming(value.position(), [&] { return file.to_matrix(); });
  return (file.shape().size() == 1 ? Setting::list(table.flat()) : Setting::table(std::move(table)))
      .placed(value.position());
}

}  // namespace

std::vector<FileContents> encode_model(const Setting& model_file, const std::string& name) {
  std::vector<FileContents> files;
  const auto stored = [&](const Setting& value, const std::string& path) {
    if (value.as_table() != nullptr) {
      files.push_back({path + ".npy", NpyFile::encode(*value.as_table())});
    } else if (value.is_text() && value.as_text().size() > longest_inline_text) {
      files.push_back({path + ".lines", value.as_text()});
    } else {
      return value;
    }
    return Setting::text(files.back().name);
  };
  Setting whole = model_file;
  for (const std::string key : blocks_with_tables) {
    if (whole.contains(key))
      whole.set(key, rewritten(whole[key], key == "model" ? name : cat(name, '.', key), stored));
  }
  files.push_back({name, write_yaml(whole)});
  return files;
}

void save_model(const Setting& model_file, const fs::path& path) {
  StagedFiles staged(path.parent_path());
  for (const FileContents& file : encode_model(model_file, path.filename()))
    staged.stage(file.name, file.bytes);
  staged.commit();
}

Setting with_tables_loaded(Setting model) { return rewritten(std::move(model), "", loaded); }

}  // namespace baum
