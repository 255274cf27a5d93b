#pragma once

#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <vector>

#include "baum/base/matrix.hpp"

namespace baum {

/// Values as bytes, for a checkpoint or another process of the same build.
///
/// One function serves both ways: `snapshot.keep(a, b)` stores them, or overwrites them if the
/// snapshot was made from bytes. It takes plain values, strings, vectors, sets, optionals,
/// matrices, and anything with a member `keep(Snapshot&)`.
class Snapshot {
 public:
  Snapshot() = default;
  explicit Snapshot(std::string bytes) : bytes_(std::move(bytes)), is_restoring_(true) {}

  bool is_restoring() const { return is_restoring_; }
  const std::string& bytes() const { return bytes_; }

  template <typename... Values>
  void keep(Values&... values) {
    (keep_one(values), ...);
  }

 private:
  template <typename Value>
  void keep_one(Value& value) {
    if constexpr (requires { value.keep(*this); }) {
      value.keep(*this);
    } else if constexpr (std::is_trivially_copyable_v<Value>) {
      static_assert(!std::is_pointer_v<Value>, "an address means nothing to a later process");
      transfer(&value, sizeof value);
    } else {
      value.resize(agreed_size(value.size()));
      if constexpr (std::is_arithmetic_v<typename Value::value_type>) {
        transfer(value.data(), value.size() * sizeof value[0]);
      } else {
        for (auto& item : value) keep_one(item);
      }
    }
  }
  template <typename Value>
  void keep_one(std::optional<Value>& value) {
    if (agreed_size(value ? 1 : 0) == 0) return value.reset();
    keep_one(value ? *value : value.emplace());
  }
  template <typename Value>
  void keep_one(std::set<Value>& values) {
    std::vector<Value> list(values.begin(), values.end());
    keep_one(list);
    values = {list.begin(), list.end()};
  }
  void keep_one(Matrix& table);

  std::size_t agreed_size(std::size_t own);
  void transfer(void* place, std::size_t size);

  std::string bytes_;
  std::size_t read_ = 0;
  bool is_restoring_ = false;
};

template <typename Value>
std::string to_bytes(Value value) {
  Snapshot snapshot;
  snapshot.keep(value);
  return snapshot.bytes();
}

template <typename Value>
Value from_bytes(std::string bytes) {
  Value value{};
  Snapshot(std::move(bytes)).keep(value);
  return value;
}

}  // namespace baum
