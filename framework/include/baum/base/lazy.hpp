#pragma once

#include <atomic>
#include <memory>
#include <mutex>

namespace baum {

/// A value derived on first use, safely from any thread. Copies share it until one is reset.
template <typename Value>
class Lazy {
 public:
  template <typename Derive>
  const Value& get(const Derive& derive) const {
    // Even a finished call_once is too slow for something asked for at every step.
    if (!slot_->is_ready.load(std::memory_order_acquire)) {
      const std::scoped_lock lock(slot_->mutex);
      if (!slot_->is_ready) slot_->value = derive();
      slot_->is_ready = true;
    }
    return slot_->value;
  }
  void reset() { slot_ = std::make_shared<Slot>(); }

 private:
  struct Slot {
    std::atomic<bool> is_ready = false;
    std::mutex mutex;
    Value value;
  };
  std::shared_ptr<Slot> slot_ = std::make_shared<Slot>();
};

}  // namespace baum
