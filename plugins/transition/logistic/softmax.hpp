#pragma once

#include "baum/base/matrix.hpp"

namespace baum::logistic {

/// The probabilities of the moves from `count` states on from `first`: a row for each state
/// entered, with the columns of `features` for each from-state in turn. `count` is 1, or all of
/// them. `coefficients` has the row `to * states + from`.
Tile softmax(const Matrix& coefficients, std::size_t states, ConstTile features, std::size_t first,
             std::size_t count, Scratch<double>& scratch);

}  // namespace baum::logistic
