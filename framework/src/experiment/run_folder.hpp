#pragma once

#include "baum/experiment/tables.hpp"

namespace baum {

/// The folder of a run or of a sweep, locked against other processes for as long as this lives.
/// It takes only a folder that is empty or holds this same thing.
class RunFolder {
 public:
  /// `kind` is "run" or "sweep", and `identity` tells it from others. `replace` accepts a folder
  /// that holds another of its kind.
  RunFolder(std::filesystem::path path, const std::string& kind, const std::string& identity,
            bool replace);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  /// Removes a folder that was made for nothing.
  ~RunFolder();

  const std::filesystem::path& path() const { return path_; }
  /// The line that config.yaml must start with, by which the folder is recognised.
  const std::string& stamp() const { return stamp_; }
  bool bears_stamp() const;

  /// The name, inside it, of the folder with the checkpoints of a run.
  static std::string checkpoints_of(const std::string& identity) {
    return "checkpoint-" + identity;
  }

 private:
  void require_free(const std::string& kind, bool replace) const;
  void lock();
  void release();

  std::filesystem::path path_;
  std::string stamp_;
  Files created_;  ///< Folders that were made for this run, deepest first.
  int lock_ = -1;
};

/// Empty if it cannot be read.
std::string read_whole(const std::filesystem::path& file);

}  // namespace baum
