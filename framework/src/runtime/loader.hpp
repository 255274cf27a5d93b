#pragma once

#include <filesystem>

#include "baum/runtime/plugin.hpp"

namespace baum {

/// Opens a plugin library for good, and returns what it offers. Throws with the reason if it is not
/// a plugin that this build can use.
std::vector<Offer> load_plugin(const std::filesystem::path& file);

/// Where the plugins that came with this copy of libbaum are.
std::filesystem::path installed_plugin_folder();

}  // namespace baum
