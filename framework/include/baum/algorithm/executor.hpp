#pragma once

#include <exception>
#include <functional>
#include <span>

#include "baum/base/component.hpp"

namespace baum {

/// Runs independent tasks. How work is split and summed never depends on the threads, so neither do
/// the results.
class Executor : public Component {
 public:
  ~Executor() override;

  /// Calls `task(0)` to `task(count - 1)`, starting them in that order, and waits for them all.
  /// Calls may nest. If tasks throw, the exception of the lowest index comes out.
  virtual void for_each(std::size_t count, const std::function<void(std::size_t)>& task) const = 0;
  virtual std::size_t threads() const = 0;

  // An executor may span processes that each hold a share of the sequences, perhaps an empty one.
  // They all make the calls from `sum_over_processes` on in the same order.

  virtual std::size_t processes() const { return 1; }
  /// This one's number, from 0.
  virtual std::size_t process() const { return 0; }
  /// Leaves in every process the same sum of `values` over all of them.
  virtual void sum_over_processes(std::span<double> /*values*/) const {}
  /// Gives every process the bytes of each, in order.
  virtual std::vector<std::string> exchange(const std::string& own) const { return {own}; }
  /// A function that hands out 0, 1, 2..., each to one caller among all the processes' threads.
  virtual std::function<std::size_t()> tickets() const;

  /// The work that a failure ends.
  enum class Scope : std::uint8_t { innermost, everything };
  /// For `together`. The framework supplies it around any executor with several processes.
  virtual void agree(const std::exception_ptr& failure, Scope scope) const;
};

/// As `for_each`, for tasks that sum over processes. Those must reach their sums in the same order.
inline void for_each_in_step(const Executor& executor, std::size_t count,
                             const std::function<void(std::size_t)>& task) {
  if (executor.processes() == 1) return executor.for_each(count, task);
  for (std::size_t index = 0; index < count; ++index) task(index);
}

/// Runs `work` so that if it throws in one process, this throws in all. Put it inside any `try`
/// that goes on after a failure; otherwise the processes would fall out of step.
void together(const Executor& executor, const std::function<void()>& work,
              Executor::Scope scope = Executor::Scope::innermost);

/// `executor` with its processes' failures shared, and with a call to any `poll` before each task.
std::shared_ptr<const Executor> supervised(std::shared_ptr<const Executor> executor,
                                           std::function<void()> poll);

/// The sum of `own` over all processes.
double total_of(const Executor& executor, double own);

}  // namespace baum
