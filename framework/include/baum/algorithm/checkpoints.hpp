#pragma once

#include <memory>
#include <string>

namespace baum {

/// Where long work leaves its progress, by name. Members are called from many threads, and by all
/// processes in the same order.
class CheckpointStore {
 public:
  virtual ~CheckpointStore();
  /// Empty if there is none.
  virtual std::string load(const std::string& name) const = 0;
  virtual void save(const std::string& name, const std::string& bytes) const = 0;
  /// Whether work of so many seconds is worth saving. A piece that is over needs less.
  virtual bool is_due(double unsaved_seconds, bool is_over) const = 0;
};

/// One fit's part of a store. Without a store, it holds nothing and nothing is ever due.
class Checkpoints {
 public:
  Checkpoints() = default;
  explicit Checkpoints(const CheckpointStore* store, std::string name = {})
      : store_(store), name_(std::move(name)), stages_(std::make_shared<std::size_t>(0)) {}

  Checkpoints part(const std::string& name) const;
  /// A new part at each call, counted over all copies. A repeated fit meets them in the same order.
  Checkpoints next_stage() const;

  std::string load() const { return store_ != nullptr ? store_->load(name_) : ""; }
  void save(const std::string& bytes) const { store_->save(name_, bytes); }
  bool is_due(double unsaved_seconds, bool is_over) const {
    return store_ != nullptr && store_->is_due(unsaved_seconds, is_over);
  }

 private:
  const CheckpointStore* store_ = nullptr;
  std::string name_;
  std::shared_ptr<std::size_t> stages_;
};

}  // namespace baum
