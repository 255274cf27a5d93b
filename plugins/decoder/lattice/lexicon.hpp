#pragma once

#include "baum/base/setting.hpp"

namespace baum::lattice {

/// The distinct words that start the lines of some files, or of a folder's lists, in order.
Names read_lexicon(const Setting& paths, const std::string& encoding);

}  // namespace baum::lattice
