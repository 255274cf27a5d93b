#include "experiment/run_folder.hpp"

#include <unistd.h>

#include <cstdio>
#include <fstream>

namespace baum {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stamp_prefix = "# baum run ";
constexpr std::string_view temporary_prefix = ".baum-partial-";

}  // namespace

RunFolder::RunFolder(fs::path path, const std::string& identity, bool replace)
    : path_(std::move(path)), stamp_(cat(stamp_prefix, identity)) {
  std::error_code error;
  for (fs::path folder = path_;
       !folder.empty() && !fs::exists(folder, error) && folder != folder.parent_path();
       folder = folder.parent_path()) {
    created_.push_back(folder);
  }
  fs::create_directories(path_, error);
  if (!error && access(path_.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
  if (error)
    throw InputError(Position::in_file(path_), cat("cannot use this folder: ", error.message()));
  require_free(replace);
}

RunFolder::~RunFolder() {
  std::error_code ignored;
  for (const std::string& name : staged_) fs::remove(temporary(name), ignored);
  for (const fs::path& folder : created_) fs::remove(folder, ignored);  // only if empty
}

void RunFolder::require_free(bool replace) const {
  const auto is_leftover = [](const fs::directory_entry& entry) {
    return entry.path().filename().string().starts_with(temporary_prefix);
  };
  if (std::all_of(fs::directory_iterator(path_), fs::directory_iterator(), is_leftover)) return;
  std::string first_line;
  std::getline(std::ifstream(path_ / "config.yaml"), first_line);
  if (!first_line.starts_with(stamp_prefix)) {
    throw InputError(Position::in_file(path_),
                     "this folder holds something else; choose another with --out");
  }
  if (first_line != stamp_ && !replace) {
    throw InputError(Position::in_file(path_),
                     "this folder holds a run with another config or other data; choose another "
                     "with --out, or overwrite it with --replace");
  }
}

fs::path RunFolder::temporary(const std::string& name) const {
  return path_ / cat(temporary_prefix, getpid(), '-', name);
}

void RunFolder::stage(const std::string& name, const std::function<void(const TextSink&)>& write) {
  const auto require = [&](bool succeeded) {
    if (!succeeded) {
      throw std::system_error(errno, std::generic_category(),
                              cat("cannot write ", (path_ / name).string()));
    }
  };
  staged_.push_back(name);
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(
      std::fopen(temporary(name).c_str(), "wbe"));
  require(file != nullptr);
  write([&](std::string_view text) {
    require(std::fwrite(text.data(), 1, text.size(), file.get()) == text.size());
  });
  require(std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0);
}

void RunFolder::stage(const std::string& name, const std::string& text) {
  stage(name, [&](const TextSink& sink) { sink(text); });
}

void RunFolder::commit() {
  fs::remove(path_ / staged_.back());
  for (const std::string& name : staged_) fs::rename(temporary(name), path_ / name);
  staged_.clear();
}

}  // namespace baum
