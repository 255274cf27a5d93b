#pragma once

#include "baum/algorithm/windows.hpp"

namespace baum {

/// A warm-up after which the recursion has very likely forgotten its start, anywhere in these
/// sequences; or more than `most`. It only saves time: seams are verified whatever it says.
std::size_t steps_to_forget(const Problem& problem, std::span<const Window> sequences,
                            Recursion recursion, std::size_t most);

}  // namespace baum
