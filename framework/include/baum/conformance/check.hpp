#pragma once

#include "baum/experiment/tables.hpp"

namespace baum::conformance {

/// Holds each component of a library to its interface's laws, and returns how many broke.
///
/// Each law is tried in a forked child, so a crash or a hang is a finding like any other. Call it
/// before the program starts threads. `config` may name further `plugins` that the library needs.
std::size_t check_library(const std::filesystem::path& library, const Setting& config,
                          const TextSink& report);

}  // namespace baum::conformance
