#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <vector>

namespace baum {

enum class Verbosity { silent, quiet, normal, verbose };

void set_verbosity(Verbosity verbosity);

/// Sends notices to `sink` and not to standard error, for a host with logging of its own.
void redirect_notices(void (*sink)(const std::string& message));

// All messages go to standard error, from any thread.
void log_detail(const std::string& message);  ///< Shown only when verbose.
void log_notice(const std::string& message);  ///< Hidden when quiet.
void log_error(const std::string& message);

/// While it lives, the notices of this thread come here and are not shown.
class HeldNotices {
 public:
  HeldNotices();
  HeldNotices(const HeldNotices&) = delete;
  HeldNotices& operator=(const HeldNotices&) = delete;
  ~HeldNotices();

  /// Passes on those so far, and any later ones as they come. They are still recorded.
  void pass_on();
  const std::vector<std::string>& messages() const { return messages_; }

 private:
  friend void log_notice(const std::string& message);
  HeldNotices* outer_;
  std::vector<std::string> messages_;
  bool passes_on_ = false;
};

class Stopwatch {
 public:
  /// Since it was made.
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A progress bar. It shows only on a terminal, once the work has proved slow, and if no other was
/// begun before it.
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
  bool is_outermost_;
  double done_ = 0;
  Stopwatch stopwatch_;
  double next_draw_ = 0.4;  ///< Seconds.
  std::mutex mutex_;
};

}  // namespace baum
