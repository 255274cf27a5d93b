#pragma once

#include <nanobind/nanobind.h>

// Taking and leaving the GIL, safely for daemon threads too. Python ends a thread that asks for the
// GIL during shutdown by unwinding it, which C++ frames do not survive, so such a thread waits
// instead.

namespace baum::python {

/// Holds the GIL, on any thread.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil();

 private:
  PyGILState_STATE state_;
};

class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* thread_;
};

/// Never returns once the interpreter is shutting down, except on the thread that shuts it down.
void stop_here_if_exiting();
/// For `atexit`: lets the threads that are in Python on our behalf leave it, and keeps others out.
void begin_exit();

}  // namespace baum::python
