#pragma once

#include "baum/base/matrix.hpp"

namespace baum::wav {

/// Along each row, the slope (`order` 1) of the line, or the second derivative (`order` 2) of the
/// parabola, that best fits the `width` values around each one. A row's end values are repeated.
void differentiate(const ConstTile& values, std::size_t order, std::size_t width, const Tile& out);

}  // namespace baum::wav
