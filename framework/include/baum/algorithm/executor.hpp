#pragma once

#include <functional>
#include <span>

#include "baum/base/component.hpp"

namespace baum {

/// Runs independent tasks. How work is split and summed never depends on the executor, so neither
/// do the results.
class Executor : public Component {
 public:
  ~Executor() override;

  /// Calls `task(0)` to `task(count - 1)`, starting them in that order, and waits for them all.
  /// Calls may nest. If tasks throw, the exception of the lowest index comes out.
  virtual void for_each(std::size_t count, const std::function<void(std::size_t)>& task) const = 0;
  virtual std::size_t threads() const = 0;

  /// An executor may span processes that each hold a share of the sequences.
  virtual std::size_t processes() const { return 1; }
  /// Leaves in every process the sum of `values` over all of them.
  virtual void sum_over_processes(std::span<double> /*values*/) const {}
};

/// As `for_each`, for tasks that sum over processes. Those must reach their sums in the same order.
inline void for_each_in_step(const Executor& executor, std::size_t count,
                             const std::function<void(std::size_t)>& task) {
  if (executor.processes() == 1) return executor.for_each(count, task);
  for (std::size_t index = 0; index < count; ++index) task(index);
}

}  // namespace baum
