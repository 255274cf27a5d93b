#pragma once

#include <filesystem>
#include <string>

#include "baum/base/setting.hpp"

namespace baum {

inline constexpr std::size_t deepest_nesting = 64;
/// How much aliases may copy in all, counting a value or 64 bytes of text as one.
inline constexpr std::size_t most_aliased_values = 1'000'000;

/// Every value keeps its position. Repeated keys are errors, and `<<` merges maps.
Setting parse_yaml(const std::string& text, const Position& origin);
Setting read_yaml(const std::filesystem::path& file);

/// Text that any YAML reader takes for the same values: whatever could be mistaken is quoted.
std::string write_yaml(const Setting& setting);

}  // namespace baum
