#pragma once

#include <memory>
#include <mutex>

namespace baum {

/// A value derived on first use, safely from any thread. Copies share it until one is reset.
template <typename Value>
class Lazy {
 public:
  template <typename Derive>
  const Value& get(const Derive& derive) const {
    std::call_once(slot_->once, [&] { slot_->value = derive(); });
    return slot_->value;
  }
  void reset() { slot_ = std::make_shared<Slot>(); }

 private:
  struct Slot {
    std::once_flag once;
    Value value;
  };
  std::shared_ptr<Slot> slot_ = std::make_shared<Slot>();
};

}  // namespace baum
