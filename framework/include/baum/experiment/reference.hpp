#pragma once

#include "baum/runtime/registry.hpp"

// Descriptions of a config, made from the same declarations that validate it.

namespace baum {

/// Markdown: every key, and every component that `registry` offers.
std::string reference_page(const Registry& registry);

/// A JSON Schema, with which editors complete and check configs.
std::string json_schema(const Registry& registry);

}  // namespace baum
