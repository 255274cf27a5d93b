#pragma once

#include "recording.hpp"

namespace baum::wav {

/// All of a recording, at a `rate` no higher than its own.
std::vector<double> samples_at(int rate, Recording& recording);

}  // namespace baum::wav
