// Runs tasks on this machine's cores, with oneTBB.

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <mutex>

#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

class Threads final : public Executor {
 public:
  static Declaration declaration() {
    return {.name = "threads",
            .summary = "Uses this machine's cores; `--threads` sets how many.",
            .example = "threads"};
  }

  Threads(const Options& /*options*/, const Context& context) : threads_(context.threads) {
    if (threads_ == 1) return;
    const auto cores = static_cast<std::size_t>(tbb::info::default_concurrency());
    threads_ = threads_ == 0 ? cores : std::min(threads_, cores);
    arena_ = std::make_unique<tbb::task_arena>(static_cast<int>(threads_));
  }

  std::size_t threads() const override { return threads_; }

  void for_each(std::size_t count, const std::function<void(std::size_t)>& task) const override {
    if (threads_ == 1 || count <= 1) {
      for (std::size_t index = 0; index < count; ++index) task(index);
      return;
    }
    // Workers draw indices from one counter, so tasks start in order: every task before one that
    // fails has begun, and the failure reported is the one that a single thread would meet.
    std::atomic<std::size_t> next = 0;
    std::mutex mutex;
    std::size_t failed = count;
    std::exception_ptr failure;
    const auto work = [&](std::size_t /*worker*/) {
      for (std::size_t index = next++; index < count; index = next++) {
        try {
          task(index);
        } catch (...) {
          next = count;
          const std::scoped_lock lock(mutex);
          if (index < failed) failure = std::current_exception();
          failed = std::min(failed, index);
        }
      }
    };
    arena_->execute([&] {
      // Isolated, so that a thread waiting here does not take up a long task of an outer loop.
      tbb::this_task_arena::isolate(
          [&] { tbb::parallel_for(std::size_t{0}, std::min(threads_, count), work); });
    });
    if (failure) std::rethrow_exception(failure);
  }

 private:
  std::size_t threads_;
  std::unique_ptr<tbb::task_arena> arena_;
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::Threads)
