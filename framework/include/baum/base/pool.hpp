#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace baum {

/// Workspaces that tasks borrow, so that a fit allocates its tables once and not per iteration.
template <typename Workspace>
class Pool {
 public:
  /// Calls `task(workspace)` with a workspace that no other thread is using.
  template <typename Task>
  void lend(const Task& task) const {
    std::unique_ptr<Workspace> workspace = take();
    task(*workspace);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(workspace));
  }

 private:
  std::unique_ptr<Workspace> take() const {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Workspace>();
    std::unique_ptr<Workspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    return workspace;
  }

  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace baum
