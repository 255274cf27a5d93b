#include "baum/algorithm/executor.hpp"

#include <atomic>

#include "baum/base/snapshot.hpp"

namespace baum {
namespace {

/// Marks an exception that every process is throwing.
struct Agreed {
  virtual ~Agreed() = default;
};

template <typename Error>
struct AgreedOn final : Error, Agreed {
  using Error::Error;
};

/// A failure as it travels between processes. Thrown as it is, it passes every handler on its way
/// to the outermost `together`.
struct Failure final : std::exception {
  void keep(Snapshot& snapshot) { snapshot.keep(message, is_input, ends_everything); }
  const char* what() const noexcept override { return message.c_str(); }
  [[noreturn]] void raise() const {
    if (is_input) throw AgreedOn<InputError>(message);
    throw AgreedOn<std::runtime_error>(message);
  }

  std::string message;
  bool is_input = false;
  bool ends_everything = false;
};

class Supervised final : public Executor {
 public:
  Supervised(std::shared_ptr<const Executor> inner, std::function<void()> poll)
      : Executor(*inner), inner_(std::move(inner)), poll_(std::move(poll)) {}

  void for_each(std::size_t count, const std::function<void(std::size_t)>& task) const override {
    inner_->for_each(count, [&](std::size_t index) {
      if (poll_) poll_();
      task(index);
    });
  }
  std::size_t threads() const override { return inner_->threads(); }
  std::size_t processes() const override { return inner_->processes(); }
  std::size_t process() const override { return inner_->process(); }

  void sum_over_processes(std::span<double> values) const override {
    check_in(nullptr);
    inner_->sum_over_processes(values);
  }
  std::vector<std::string> exchange(const std::string& own) const override {
    check_in(nullptr);
    std::vector<std::string> all = inner_->exchange(own);
    if (all.size() != processes())
      throw std::logic_error(cat(type(), " must give each process's bytes in `exchange`"));
    return all;
  }
  std::function<std::size_t()> tickets() const override {
    check_in(nullptr);
    return inner_->tickets();
  }

  void agree(const std::exception_ptr& thrown, Scope scope) const override {
    if (processes() == 1) return Executor::agree(thrown, scope);
    try {
      thrown ? report(thrown, scope) : check_in(nullptr);
    } catch (const Failure& failure) {
      if (scope == Scope::everything) failure.raise();
      throw;
    }
  }

 private:
  void report(const std::exception_ptr& thrown, Scope scope) const {
    Failure own;
    try {
      std::rethrow_exception(thrown);
    } catch (const Agreed&) {
      throw;
    } catch (const Failure&) {
      throw;
    } catch (const std::exception& error) {
      own.is_input = dynamic_cast<const InputError*>(&error) != nullptr;
      own.message = own.is_input ? error.what() : cat("process ", process(), ": ", error.what());
      own.ends_everything =
          scope == Scope::everything || dynamic_cast<const std::runtime_error*>(&error) == nullptr;
    }
    check_in(&own);
  }

  // Every meeting of the processes begins with this, so one that has failed finds the others here
  // whatever they were about to do.
  void check_in(const Failure* own) const {
    if (processes() == 1 || total_of(*inner_, own != nullptr ? 1 : 0) == 0) return;
    Failure worst;
    for (const std::string& bytes : inner_->exchange(own != nullptr ? to_bytes(*own) : "")) {
      if (bytes.empty()) continue;
      const auto failure = from_bytes<Failure>(bytes);
      if (worst.message.empty() || (failure.ends_everything && !worst.ends_everything))
        worst = failure;
    }
    if (worst.ends_everything) throw Failure(worst);
    worst.raise();
  }

  std::shared_ptr<const Executor> inner_;
  std::function<void()> poll_;
};

}  // namespace

Executor::~Executor() = default;

std::function<std::size_t()> Executor::tickets() const {
  return [next = std::make_shared<std::atomic<std::size_t>>(0)] { return (*next)++; };
}

void Executor::agree(const std::exception_ptr& failure, Scope /*scope*/) const {
  if (failure) std::rethrow_exception(failure);
}

void together(const Executor& executor, const std::function<void()>& work, Executor::Scope scope) {
  if (executor.processes() == 1) return work();
  std::exception_ptr failure;
  try {
    work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  executor.agree(failure, scope);
}

std::shared_ptr<const Executor> supervised(std::shared_ptr<const Executor> executor,
                                           std::function<void()> poll) {
  if (!poll && executor->processes() == 1) return executor;
  return std::make_shared<const Supervised>(std::move(executor), std::move(poll));
}

double total_of(const Executor& executor, double own) {
  executor.sum_over_processes({&own, 1});
  return own;
}

}  // namespace baum
