#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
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

/// The same for a value that depends on something shared, such as the data's vocabulary. It keeps
/// those of the latest few keys.
template <typename Key, typename Value>
class LazyFor {
 public:
  template <typename Derive>
  std::shared_ptr<const Value> get(const std::shared_ptr<const Key>& key,
                                   const Derive& derive) const {
    constexpr std::size_t most_entries = 4;
    const std::scoped_lock lock(slots_->mutex);
    std::deque<Entry>& entries = slots_->entries;
    for (const Entry& entry : entries) {
      if (!entry.key.owner_before(key) && !key.owner_before(entry.key)) return entry.value;
    }
    std::erase_if(entries, [](const Entry& entry) { return entry.key.expired(); });
    if (entries.size() == most_entries) entries.pop_back();
    entries.push_front({key, std::make_shared<const Value>(derive())});
    return entries.front().value;
  }
  void reset() { slots_ = std::make_shared<Slots>(); }

 private:
  struct Entry {
    std::weak_ptr<const Key> key;
    std::shared_ptr<const Value> value;
  };
  struct Slots {
    std::mutex mutex;
    std::deque<Entry> entries;
  };
  std::shared_ptr<Slots> slots_ = std::make_shared<Slots>();
};

}  // namespace baum
