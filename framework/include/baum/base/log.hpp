#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace baum {

enum class Verbosity { quiet, normal, verbose };

void set_verbosity(Verbosity verbosity);

/// Sends notices to `sink` and not to standard error, for a host with logging of its own.
void redirect_notices(void (*sink)(const std::string& message));

// All messages go to standard error, from any thread.
void log_detail(const std::string& message);  ///< Shown only when verbose.
void log_notice(const std::string& message);  ///< Hidden when quiet.
void log_error(const std::string& message);

class Stopwatch {
 public:
  /// Since it was made.
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A progress bar. It shows only on a terminal, and only once the work has proved slow.
class Progress {
 public:
  Progress(std::string activity, double total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// Safe from any thread.
  void advance(double amount, const std::string& status = {});

 private:
  std::string activity_;
  double total_;
  double done_ = 0;
  Stopwatch stopwatch_;
  double next_draw_ = 0.4;  ///< Seconds.
  std::mutex mutex_;
};

}  // namespace baum
