#include <atomic>

#include "conformance/law.hpp"

namespace baum::conformance {
namespace {

void runs_each_task_once(const Subject& subject) {
  const auto executor = subject.make<Executor>(0);
  for (const std::size_t count : {0, 1, 2, 37}) {
    std::vector<std::atomic<int>> runs(count * count);
    executor->for_each(count, [&](std::size_t outer) {
      executor->for_each(count, [&](std::size_t inner) { ++runs.at(outer * count + inner); });
    });
    for (const std::atomic<int>& times : runs) {
      if (times != 1)
        broken(cat("in nested loops of ", count, ", a task had run ", times.load(),
                   " times when for_each returned"));
    }
  }
}

void passes_on_the_first_failure(const Subject& subject) {
  try {
    subject.make<Executor>(0)->for_each(500, [](std::size_t index) {
      if (index >= 100) throw InputError(std::to_string(index));
    });
  } catch (const InputError& error) {
    if (std::string_view(error.what()) == "100") return;
    broken(cat("the exception of task ", error.what(), " came out, and task 100 had failed"));
  }
  broken("a task threw, and for_each returned as if none had");
}

}  // namespace

const std::vector<Law>& executor_laws() {
  static const std::vector<Law> laws = {
      {"each task runs once, in nested loops too", runs_each_task_once},
      {"the exception of the lowest failing task comes out", passes_on_the_first_failure},
  };
  return laws;
}

}  // namespace baum::conformance
