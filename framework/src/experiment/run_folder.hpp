#pragma once

#include "baum/experiment/tables.hpp"

namespace baum {

/// The folder of one run. It takes only a folder that is empty or holds this same run.
class RunFolder {
 public:
  /// `identity` tells this run from others; `replace` accepts a folder that holds another.
  RunFolder(std::filesystem::path path, const std::string& identity, bool replace);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  /// Removes a folder that was made for nothing.
  ~RunFolder();

  const std::filesystem::path& path() const { return path_; }
  /// The line that config.yaml must start with, by which the folder is recognised.
  const std::string& stamp() const { return stamp_; }

 private:
  void require_free(bool replace) const;

  std::filesystem::path path_;
  std::string stamp_;
  Files created_;  ///< Folders that were made for this run, deepest first.
};

}  // namespace baum
