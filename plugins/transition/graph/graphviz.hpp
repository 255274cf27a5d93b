#pragma once

#include "baum/base/setting.hpp"

namespace baum::graph {

/// A Graphviz file's edges, in the form of the key `edges`.
Setting read_graphviz(const std::filesystem::path& path);

}  // namespace baum::graph
