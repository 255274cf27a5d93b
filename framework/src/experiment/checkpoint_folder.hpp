#pragma once

#include "baum/algorithm/checkpoints.hpp"
#include "baum/algorithm/executor.hpp"
#include "baum/base/log.hpp"

namespace baum {

/// Checkpoints as files, each whole or absent. The first process alone reads and writes them.
class CheckpointFolder final : public CheckpointStore {
 public:
  /// The folder is made when it is first needed. `seconds` is the work between two checkpoints.
  CheckpointFolder(std::filesystem::path path, double seconds, const Executor& executor);

  std::string load(const std::string& name) const override;
  void save(const std::string& name, const std::string& bytes) const override;
  bool is_due(double unsaved_seconds, bool is_over) const override;

  bool has_earlier_work() const { return has_earlier_work_; }
  void remove() const;

 private:
  std::filesystem::path path_;
  double seconds_;
  const Executor& executor_;
  bool has_earlier_work_;
  Stopwatch age_;
};

}  // namespace baum
