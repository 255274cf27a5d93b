#include "gil.hpp"

#include <atomic>
#include <chrono>
#include <thread>

namespace baum::python {
namespace {

std::atomic<bool> is_exiting = false;
std::atomic<int> visitors = 0;
/// Above 0 inside a visit, which is always allowed to finish, and on the exiting thread.
thread_local int gil_depth = 0;

/// Once Python has finished, its own check says yes on every thread.
bool holds_gil() { return PyGILState_Check() != 0 && Py_IsInitialized() != 0; }

void begin_visit() {
  ++visitors;
  // A thread that stopped while it held the GIL would keep Python from ever finishing.
  if (is_exiting && gil_depth == 0 && !holds_gil()) {
    --visitors;
    stop_here_if_exiting();
  }
  ++gil_depth;
}

void end_visit() {
  --gil_depth;
  --visitors;
}

}  // namespace

WithGil::WithGil() : state_((begin_visit(), PyGILState_Ensure())) {}

WithGil::~WithGil() {
  PyGILState_Release(state_);
  end_visit();
}

WithoutGil::~WithoutGil() {
  begin_visit();
  PyEval_RestoreThread(thread_);
  end_visit();
}

void stop_here_if_exiting() {
  while (is_exiting && gil_depth == 0) std::this_thread::sleep_for(std::chrono::hours(1));
}

void begin_exit() {
  ++gil_depth;
  is_exiting = true;
  const WithoutGil release;
  for (int waited = 0; visitors > 0 && waited < 2000; ++waited)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace baum::python
