#include "baum/conformance/interruptions.hpp"

#include <map>
#include <mutex>

namespace baum::conformance {
namespace {

struct Stopped : std::exception {};

class Interrupter final : public CheckpointStore {
 public:
  explicit Interrupter(std::size_t every) : every_(every) {}

  std::string load(const std::string& name) const override {
    const std::scoped_lock lock(mutex_);
    return saved_[name];
  }
  void save(const std::string& name, const std::string& bytes) const override {
    const std::scoped_lock lock(mutex_);
    saved_[name] = bytes;
    if (++saves_ % every_ == 0) throw Stopped();
  }
  bool is_due(double /*unsaved_seconds*/, bool /*is_over*/) const override { return true; }

 private:
  std::size_t every_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::string> saved_;
  mutable std::size_t saves_ = 0;
};

}  // namespace

Outcome with_interruptions(const std::function<Outcome(const Checkpoints&)>& fit, std::size_t every,
                           std::size_t& stops) {
  const Interrupter store(every);
  for (stops = 0;; ++stops) {
    try {
      return fit(Checkpoints(&store));
    } catch (const Stopped&) {
    }
  }
}

}  // namespace baum::conformance
