#include "experiment/checkpoint_folder.hpp"

#include "experiment/run_folder.hpp"
#include "experiment/shelf.hpp"
#include "experiment/staged_files.hpp"

namespace baum {
namespace {

namespace fs = std::filesystem;

/// Once a run has proved long, a piece that is over is saved for this share of the usual work.
constexpr double share_when_over = 0.01;

/// A file starts with the hash of the rest.
std::string checked_contents(const fs::path& file) {
  std::string bytes = read_whole(file);
  const std::string hash = bytes.substr(0, hash_of("").size());
  bytes.erase(0, hash.size());
  if (hash == hash_of(bytes)) return bytes;
  if (fs::exists(file))
    log_notice(cat(printable(file.string()), " is damaged, so its work is done again"));
  return "";
}

}  // namespace

CheckpointFolder::CheckpointFolder(fs::path path, double seconds, const Executor& executor)
    : path_(std::move(path)),
      seconds_(seconds),
      executor_(executor),
      has_earlier_work_(total_of(executor, executor.process() == 0 && fs::exists(path_) ? 1 : 0) >
                        0) {}

std::string CheckpointFolder::load(const std::string& name) const {
  if (!has_earlier_work_) return "";
  return executor_.exchange(executor_.process() == 0 ? checked_contents(path_ / name) : "")[0];
}

void CheckpointFolder::save(const std::string& name, const std::string& bytes) const {
  std::error_code error;
  if (fs::create_directory(path_, error); error)
    throw std::system_error(error, cat("cannot write ", path_.string()));
  StagedFiles files(path_);
  files.stage(name, [&](const TextSink& sink) {
    sink(hash_of(bytes));
    sink(bytes);
  });
  files.commit();
}

bool CheckpointFolder::is_due(double unsaved_seconds, bool is_over) const {
  if (executor_.process() != 0) return false;
  const bool needs_less = is_over && age_.seconds() >= seconds_;
  return seconds_ == 0 || unsaved_seconds >= (needs_less ? share_when_over : 1) * seconds_;
}

void CheckpointFolder::remove() const {
  std::error_code ignored;
  if (executor_.process() == 0) fs::remove_all(path_, ignored);
}

}  // namespace baum
