#pragma once

#include "baum/data/collector.hpp"

namespace baum {

/// Appends a column of adjacent integers that are all from 0 up to but not including `bound`.
/// False, with nothing appended, for any other column.
bool append_codes(const Array& array, std::size_t bound, const ForEach& for_each, Symbols& symbols);

}  // namespace baum
