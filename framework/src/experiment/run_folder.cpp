#include "experiment/run_folder.hpp"

#include <unistd.h>

#include <fstream>

#include "experiment/staged_files.hpp"

namespace baum {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stamp_prefix = "# baum run ";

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
  for (const fs::path& folder : created_) fs::remove(folder, ignored);  // only if empty
}

void RunFolder::require_free(bool replace) const {
  const auto is_leftover = [](const fs::directory_entry& entry) {
    return entry.path().filename().string().starts_with(StagedFiles::temporary_prefix);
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

}  // namespace baum
