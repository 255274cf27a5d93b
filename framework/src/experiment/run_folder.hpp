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
  /// Leaves no trace of files that were not committed, nor of a folder made for nothing.
  ~RunFolder();

  const std::filesystem::path& path() const { return path_; }
  /// The line that config.yaml must start with, by which the folder is recognised.
  const std::string& stamp() const { return stamp_; }

  /// Writes a file under a temporary name.
  void stage(const std::string& name, const std::function<void(const TextSink&)>& write);
  void stage(const std::string& name, const std::string& text);
  /// Gives the staged files their names, in order. The last is absent until all the others are in
  /// place, so it marks a finished run.
  void commit();

 private:
  void require_free(bool replace) const;
  std::filesystem::path temporary(const std::string& name) const;

  std::filesystem::path path_;
  std::string stamp_;
  Files created_;  ///< Folders that were made for this run, deepest first.
  Names staged_;
};

}  // namespace baum
