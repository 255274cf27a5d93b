#pragma once

#include <cstdint>
#include <cstring>

#include "baum/base/error.hpp"
#include "baum/base/text.hpp"
#include "baum/data/array.hpp"

namespace baum {

/// An Array whose type is known.
template <typename Value>
struct Typed {
  Array array;

  Value operator[](std::size_t index) const {
    Value value;  // copied, since the memory need not be aligned
    std::memcpy(&value, static_cast<const char*>(array.data) + std::ptrdiff_t(index) * array.stride,
                sizeof value);
    return value;
  }
};

template <typename Value>
constexpr char numpy_kind = std::is_floating_point_v<Value> ? 'f'
                            : std::is_signed_v<Value>       ? 'i'
                                                            : 'u';

/// Calls `visit(Typed<Value>)` for the array's type. False if it is none of those listed.
template <typename... Value, typename Visit>
bool visit_as(const Array& array, const Visit& visit) {
  const char kind = array.kind == 'b' ? 'u' : array.kind;
  return ((kind == numpy_kind<Value> && array.item_size == sizeof(Value) &&
           (visit(Typed<Value>{array}), true)) ||
          ...);
}

template <typename Visit>
void visit_typed(const Array& array, const Visit& visit) {
  if (!visit_as<double, float, std::int64_t, std::int32_t, std::int16_t, std::int8_t, std::uint64_t,
                std::uint32_t, std::uint16_t, std::uint8_t>(array, visit)) {
    throw InputError(cat("numbers of type ", quote(cat(array.kind, array.item_size)),
                         " are not supported; convert them to float64 or an integer type"));
  }
}

}  // namespace baum
