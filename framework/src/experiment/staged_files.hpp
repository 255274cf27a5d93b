#pragma once

#include "baum/experiment/tables.hpp"

namespace baum {

/// Files that are written under temporary names, and get their own only once all are whole.
class StagedFiles {
 public:
  static constexpr std::string_view temporary_prefix = ".baum-partial-";

  explicit StagedFiles(std::filesystem::path folder) : folder_(std::move(folder)) {}
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  /// Removes what was not committed.
  ~StagedFiles();

  void stage(const std::string& name, const std::function<void(const TextSink&)>& write);
  void stage(const std::string& name, const std::string& text);
  void stage_table(const std::string& name, const std::function<void(TableWriter&)>& write);
  /// Renames them, in the order staged.
  void commit();

 private:
  std::filesystem::path temporary(const std::string& name) const;

  std::filesystem::path folder_;
  Names staged_;
};

}  // namespace baum
