#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace baum {

/// A column of numbers in someone else's memory, such as a NumPy array or a mapped file.
struct Array {
  const void* data = nullptr;
  std::size_t size = 0;
  std::ptrdiff_t stride = sizeof(double);  ///< In bytes.
  char kind = 'f';  ///< As in NumPy: f, i, u or b. In this machine's byte order.
  std::size_t item_size = sizeof(double);
  /// Keeps the memory alive. If it is set, doubles may be used in place and not copied.
  std::shared_ptr<const void> keeper;

  static Array of(std::span<const double> values) { return {values.data(), values.size()}; }
};

}  // namespace baum
