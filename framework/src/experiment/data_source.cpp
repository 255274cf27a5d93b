#include "baum/experiment/data_source.hpp"

#include <algorithm>

#include "baum/base/log.hpp"
#include "baum/experiment/config.hpp"

namespace baum {
namespace {

namespace fs = std::filesystem;

/// In lower case, and of the file inside if it is gzipped.
std::string extension_of(const fs::path& file) {
  const std::string extension = fold_case(file.extension().string());
  return extension == ".gz" ? fold_case(file.stem().extension().string()) : extension;
}

/// The keys of `block` that are, or are not, among `names`.
Setting part_of(const Setting& block, const Names& names, bool are_among) {
  if (!block.is_map() && !block.is_null())
    block.refuse("data must be a map, such as {train: FILE}");
  Setting part = Setting::map().placed(block.position());
  for (const std::string& key : block.keys()) {
    if (std::ranges::contains(names, key) == are_among) part.append(key, block[key]);
  }
  return part;
}

Setting own_part(const Setting& block) {
  return Options(data_schema(), part_of(block, names_in(data_schema()), true), "data").values();
}

Names distinct_extensions(const Files& files) {
  Names extensions;
  for (const fs::path& file : files) {
    if (!std::ranges::contains(extensions, extension_of(file)))
      extensions.push_back(extension_of(file));
  }
  return extensions;
}

}  // namespace

/// The file itself, or a folder's files in order of name. Hidden ones are left out, and so are
/// indexes and notes: files that no reader claims, beside some that one does. The folders inside
/// it are taken if it has nothing else, or if they are the classes.
Files DataSource::expand(const fs::path& path, const Position& position) const {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  Files claimed;
  Files others;
  Files folders = {path};
  for (std::size_t index = 0; index < folders.size(); ++index) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folders[index], error)) {
      if (entry.path().filename().string().starts_with('.')) continue;
      if (entry.is_directory(error)) {
        if (index == 0) folders.push_back(entry);
        continue;
      }
      const bool is_claimed = !registry_->reader_for(extension_of(entry)).empty();
      (is_claimed || !own_["type"].is_null() ? claimed : others).push_back(entry);
    }
    const bool has_files = !claimed.empty() || !others.empty();
    if (index == 0 && has_files &&
        (own_["classes"].is_null() || own_["classes"].as_text() != "folder"))
      break;
  }
  if (claimed.empty()) std::swap(claimed, others);
  if (claimed.empty())
    throw InputError(position, cat("the folder ", printable(path.string()), " has no files"));
  if (!others.empty()) {
    log_notice(cat("passing over ", count_of(others.size(), "file"),
                   " that no reader claims, such as ", printable(others[0].string())));
  }
  std::ranges::sort(claimed);
  return claimed;
}

Files DataSource::files_of(const Setting& paths) const {
  Files files;
  for (const Setting& path : paths.as_items()) {
    for (const fs::path& file : expand(path.as_path(), path.position())) {
      std::error_code error;
      // A run reads its data more than once, and its folder must say how to repeat it.
      if (!fs::is_regular_file(fs::status(file, error))) {
        path.refuse(cat("cannot read ", printable(file.string()), ": ",
                        error ? error.message() : "a run needs a regular file"));
      }
      files.push_back(file);
    }
  }
  return files;
}

DataSource::DataSource(const Registry& registry, const Setting& block, NoFiles /*unused*/)
    : registry_(&registry),
      own_(own_part(block)),
      reader_options_(part_of(block, names_in(data_schema()), false)) {}

void DataSource::check_keys(const Registry& registry, const Setting& block) {
  DataSource(registry, block, NoFiles()).check_options({}, true);
}

DataSource::DataSource(const Registry& registry, const Setting& block)
    : DataSource(registry, block, NoFiles()) {
  train_ = files_of(own_["train"]);
  test_ = files_of(own_["test"]);
  Files all = train_;
  all.insert(all.end(), test_.begin(), test_.end());
  const auto is_overridden = [&](const char* key) { return block[key].position().is_override(); };
  check_options(all, train_.empty() || is_overridden("train") || is_overridden("type"));
  if (train_.empty()) block.refuse("a run needs data.train: a file, a folder or a list of them");
}

DataSource::DataSource(const Registry& registry, const Setting& block, const fs::path& file)
    : DataSource(registry, for_new_data(block), NoFiles()) {
  test_ = expand(file, {});
  check_options(test_, true);
}

Setting DataSource::for_new_data(const Setting& block) {
  Setting rest = part_of(block, {"train", "test", "hide_labels", "warm_up", "classes"}, false);
  // A type in the file was chosen for the training data, and new data may be of another kind.
  if (block["type"].position().is_override()) {
    rest.erase("extensions");
  } else if (!block["type"].is_null() && block["extensions"].is_null() &&
             !block["train"].is_null()) {
    Files trained_on;
    for (const Setting& path : block["train"].as_items()) trained_on.push_back(path.as_path());
    rest.set("extensions", Setting::list(distinct_extensions(trained_on)));
  }
  return rest;
}

void DataSource::check_options(const Files& files, bool tolerates_other_readers) const {
  Names known = names_in(data_schema());
  Names readers;
  if (files.empty()) {
    for (const Offer* reader : registry_->offers("reader")) {
      for (const Option& option : reader->declaration.options) known.push_back(option.name);
    }
  }
  for (const fs::path& file : files) {
    const Declaration& reader = registry_->find("reader", reader_type(file)).declaration;
    if (std::ranges::contains(readers, reader.name)) continue;
    readers.push_back(reader.name);
    for (const Option& option : reader.options) known.push_back(option.name);
  }
  for (const std::string& key : reader_options_.keys()) {
    if (std::ranges::contains(known, key)) continue;
    const Setting& value = reader_options_[key];
    const std::vector<const Offer*> all = registry_->offers("reader");
    const auto owner = std::ranges::find_if(all, [&](const Offer* offer) {
      return std::ranges::contains(names_in(offer->declaration.options), key);
    });
    if (owner == all.end()) value.refuse(cat("data has no key ", quote(key), suggest(key, known)));
    if (!value.is_null() && (!tolerates_other_readers || value.position().is_override())) {
      value.refuse(cat("data.", key, " belongs to the reader ", (*owner)->declaration.name,
                       ", and this data is read as ", list_of(readers), "; see data.type"));
    }
  }
}

Setting DataSource::reader_type(const fs::path& file) const {
  const Setting& type = own_["type"];
  const Setting& limit = own_["extensions"];
  const std::string extension = extension_of(file);
  if (!type.is_null() && (limit.is_null() || std::ranges::contains(limit.as_names(), extension)))
    return type;
  if (const std::string claimant = registry_->reader_for(extension); !claimant.empty()) {
    return Setting::text(claimant);
  }
  return type.is_null() ? Setting::text("text") : type;
}

bool DataSource::is_read_as(const std::string& type) const {
  return std::ranges::all_of(
      test_, [&](const fs::path& file) { return reader_type(file).as_text() == type; });
}

std::unique_ptr<Reader> DataSource::reader(const Setting& type) const {
  Setting block =
      part_of(reader_options_, names_in(registry_->find("reader", type).declaration.options), true);
  block.set("type", type);
  return registry_->make<Reader>(block);
}

Feed DataSource::feed(Files files) const {
  return [this, files = std::move(files)](Collector& collector) {
    for (const fs::path& file : files) reader_for(file)->read(file, collector);
  };
}

Setting DataSource::resolved() const {
  Setting block = Setting::map();
  for (const std::string& key : own_.keys()) {
    const bool is_paths = key == "train" || key == "test";
    if (!own_[key].is_null()) block.set(key, is_paths ? absolute_paths(own_[key]) : own_[key]);
  }
  // Readers may differ in a default, and then each keeps its own.
  Setting options = Setting::map();
  Names disputed;
  for (const Files* files : {&train_, &test_}) {
    for (const std::string& extension : distinct_extensions(*files)) {
      const Setting used = reader_for("data" + extension)->pinned();
      for (const std::string& key : used.keys()) {
        if (options.contains(key) && options[key] != used[key]) disputed.push_back(key);
        options.set(key, used[key]);
      }
    }
  }
  for (const std::string& key : options.keys()) {
    if (key != "type" && !std::ranges::contains(disputed, key)) block.set(key, options[key]);
  }
  return block;
}

Setting DataSource::for_model(const Dataset& data) const {
  const Names observed = data.observed_names();
  // Only what differs from the defaults, which another reader need not share.
  Setting block = Setting::map();
  if (!own_["type"].is_null()) {
    block.set("type", own_["type"]);
    block.set("extensions", Setting::list(distinct_extensions(train_)));
  }
  for (const std::string& extension : distinct_extensions(train_)) {
    const std::unique_ptr<Reader> reader = reader_for("data" + extension);
    for (const Option& option :
         registry_->find("reader", reader->settings()["type"]).declaration.options) {
      const Setting& value = reader->settings()[option.name];
      if (value != option.fallback && !option.describes_files) block.set(option.name, value);
      // Without their names, a table with the columns in another order would be misread.
      if (option.name == "columns" && value.is_null() && observed.size() > 1)
        block.set("columns", Setting::list(observed));
    }
  }
  return block;
}

}  // namespace baum
