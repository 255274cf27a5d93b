#include "baum/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <utility>

namespace baum {
namespace {

constexpr double redraw_seconds = 0.1;
constexpr int bar_width = 24;

std::atomic<bool> bar_is_shown = false;
std::atomic<bool> has_progress = false;
thread_local HeldNotices* holder = nullptr;
std::atomic<void (*)(const std::string&)> notice_sink = nullptr;

// Not spdlog's default logger, which writes to standard output and belongs to the host program.
spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("baum", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("baum: %v");
    return made;
  }();
  return instance;
}

void clear_bar() {
  if (bar_is_shown.exchange(false)) std::fputs("\r\033[K", stderr);
}

void write(spdlog::level::level_enum level, const char* prefix, const std::string& message) {
  if (!logger().should_log(level)) return;
  clear_bar();
  logger().log(level, "{}{}", prefix, message);
}

void show_notice(const std::string& message) {
  if (const auto sink = notice_sink.load()) return sink(message);
  write(spdlog::level::warn, "notice: ", message);
}

}  // namespace

void set_verbosity(Verbosity verbosity) {
  logger().set_level(verbosity == Verbosity::silent    ? spdlog::level::off
                     : verbosity == Verbosity::quiet   ? spdlog::level::err
                     : verbosity == Verbosity::verbose ? spdlog::level::debug
                                                       : spdlog::level::info);
}

void log_detail(const std::string& message) { write(spdlog::level::debug, "", message); }

void redirect_notices(void (*sink)(const std::string& message)) { notice_sink = sink; }

void log_notice(const std::string& message) {
  for (HeldNotices* held = holder; held != nullptr; held = held->outer_) {
    held->messages_.push_back(message);
    if (!held->passes_on_) return;
  }
  show_notice(message);
}

HeldNotices::HeldNotices() : outer_(std::exchange(holder, this)) {}

HeldNotices::~HeldNotices() { holder = outer_; }

void HeldNotices::pass_on() {
  passes_on_ = true;
  for (const std::string& message : std::exchange(messages_, {})) log_notice(message);
}

void log_error(const std::string& message) { write(spdlog::level::err, "error: ", message); }

Progress::Progress(std::string activity, double total)
    : activity_(std::move(activity)), total_(total), is_outermost_(!has_progress.exchange(true)) {}

Progress::~Progress() {
  if (!is_outermost_) return;
  clear_bar();
  has_progress = false;
}

void Progress::advance(double amount, const std::string& status) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  if (!on_terminal || !is_outermost_ || total_ <= 0 || !logger().should_log(spdlog::level::info))
    return;
  const std::scoped_lock lock(mutex_);
  done_ += amount;
  const double now = stopwatch_.seconds();
  if (now < next_draw_) return;
  next_draw_ = now + redraw_seconds;

  const double share = std::clamp(done_ / total_, 0.0, 1.0);
  const std::string filled(static_cast<std::size_t>(share * bar_width), '#');
  fmt::print(stderr, "\r\033[K{} [{:.<{}}] {:3.0f}% {}", activity_, filled, bar_width, 100 * share,
             status);
  bar_is_shown = true;
}

}  // namespace baum
