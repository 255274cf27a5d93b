#include "experiment/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "experiment/staged_files.hpp"

namespace baum {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stamp_prefix = "# baum ";
constexpr std::string_view lock_name = ".baum-lock";
constexpr std::size_t identity_digits = 16;

bool is_temporary(const fs::path& entry) {
  return entry.filename().string().starts_with(StagedFiles::temporary_prefix);
}

/// What a run leaves behind if it is stopped.
bool is_leftover(const fs::path& entry) {
  const std::string name = entry.filename();
  const std::string prefix = RunFolder::checkpoints_of("");
  return is_temporary(entry) || name == lock_name ||
         (name.starts_with(prefix) && name.size() == prefix.size() + identity_digits);
}

std::string stamp_in(const fs::path& folder) {
  std::string first_line;
  std::getline(std::ifstream(folder / "config.yaml"), first_line);
  return first_line;
}

}  // namespace

RunFolder::RunFolder(fs::path path, const std::string& kind, const std::string& identity,
                     bool replace)
    : path_(std::move(path)), stamp_(cat(stamp_prefix, kind, ' ', identity)) {
  std::error_code error;
  for (fs::path folder = path_;
       !folder.empty() && !fs::exists(folder, error) && folder != folder.parent_path();
       folder = folder.parent_path()) {
    created_.push_back(folder);
  }
  fs::create_directories(path_, error);
  if (!error && access(path_.c_str(), W_OK) != 0) error = {errno, std::generic_category()};
  if (error == std::errc::no_space_on_device)
    throw std::system_error(error, cat("cannot make ", path_.string()));
  if (error)
    throw InputError(Position::in_file(path_), cat("cannot use this folder: ", error.message()));
  try {
    lock();
    require_free(kind, replace);
    for (const fs::path& entry : fs::directory_iterator(path_)) {
      if (is_temporary(entry)) fs::remove(entry);
    }
  } catch (...) {
    release();
    throw;
  }
}

RunFolder::~RunFolder() { release(); }

// The system drops the lock when its process ends, however that happens.
void RunFolder::lock() {
  const fs::path file = path_ / lock_name;
  while (lock_ < 0) {
    const int opened = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (opened < 0)
      throw std::system_error(errno, std::generic_category(), cat("cannot write ", file.string()));
    // Some network file systems have no locks at all, which is no reason to refuse the work.
    const bool is_taken = flock(opened, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    struct stat status{};
    const bool was_removed = fstat(opened, &status) == 0 && status.st_nlink == 0;
    if (!is_taken && !was_removed) return void(lock_ = opened);
    close(opened);
    if (is_taken) {
      throw InputError(Position::in_file(path_),
                       "another process is writing to this folder; wait for it, or choose another "
                       "with --out. Under mpirun, set executor=mpi");
    }
  }
}

void RunFolder::release() {
  std::error_code ignored;
  if (lock_ >= 0) {
    fs::remove(path_ / lock_name, ignored);
    close(lock_);
  }
  for (const fs::path& folder : created_) fs::remove(folder, ignored);  // only if empty
}

bool RunFolder::bears_stamp() const { return stamp_in(path_) == stamp_; }

void RunFolder::require_free(const std::string& kind, bool replace) const {
  if (std::all_of(fs::directory_iterator(path_), fs::directory_iterator(), is_leftover)) return;
  const std::string found = stamp_in(path_);
  if (!found.starts_with(cat(stamp_prefix, kind, ' '))) {
    throw InputError(Position::in_file(path_), cat("this folder holds something else, not a ", kind,
                                                   "; choose another with --out"));
  }
  if (found != stamp_ && !replace) {
    throw InputError(Position::in_file(path_),
                     "this folder holds a run with another config, other data or other plugins; "
                     "choose another with --out, or overwrite it with --replace");
  }
}

std::string read_whole(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return std::move(text).str();
}

}  // namespace baum
