#include "data/codes.hpp"

#include <atomic>

#include "data/typed_array.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/codes.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

/// A plain loop, which the compiler vectorises for each instruction set. A value out of range shows
/// as the top bit of itself or of its distance from the largest.
template <typename Given, typename Stored>
bool narrow(const char* bytes, std::size_t bound, std::span<Stored> out) {
  const auto largest =
      static_cast<Given>(std::min<std::size_t>(bound - 1, std::numeric_limits<Given>::max() / 2));
  Given signs = 0;
  Stored* const __restrict to = out.data();
  for (std::size_t n = 0; n < out.size(); ++n) {
    Given value;  // copied, since the memory need not be aligned
    std::memcpy(&value, bytes + n * sizeof value, sizeof value);
    signs |= value | static_cast<Given>(largest - value);
    to[n] = static_cast<Stored>(value);
  }
  return static_cast<std::make_signed_t<Given>>(signs) >= 0;
}

bool append_codes(const Array& array, std::size_t bound, const ForEach& for_each,
                  Symbols& symbols) {
  constexpr std::size_t share = 1 << 17;
  std::atomic<bool> are_codes = true;
  const auto append = [&]<typename Given>(const Typed<Given>& /*values*/) {
    symbols.append_with(array.size, bound, [&](auto out) {
      for_each((out.size() + share - 1) / share, [&](std::size_t task) {
        const std::size_t first = task * share;
        const char* const bytes = static_cast<const char*>(array.data) + first * sizeof(Given);
        const auto own = out.subspan(first, std::min(share, out.size() - first));
        if (are_codes && !narrow<Given>(bytes, bound, own)) are_codes = false;
      });
      return are_codes.load();
    });
  };
  const Array as_unsigned{.kind = 'u', .item_size = array.item_size};
  return visit_as<std::uint64_t, std::uint32_t, std::uint16_t, std::uint8_t>(as_unsigned, append) &&
         are_codes;
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(append_codes);

bool append_codes(const Array& array, std::size_t bound, const ForEach& for_each,
                  Symbols& symbols) {
  return array.kind != 'f' && array.stride == static_cast<std::ptrdiff_t>(array.item_size) &&
         bound > 0 && HWY_DYNAMIC_DISPATCH(append_codes)(array, bound, for_each, symbols);
}

}  // namespace baum
#endif
