#pragma once

#include "baum/model/edge_table.hpp"

// Arithmetic that cannot underflow: each weight is a mantissa times 2 to an exponent of its own.

namespace baum::scaled {

/// The bands of rows, a row per state each, that a step keeps. The front has the first two.
enum Band : std::uint8_t { mantissas, exponents, predicted_mantissas, predicted_exponents, bands };

/// Some consecutive steps of some lanes.
struct WideRun {
  const EdgeTable* edges;
  Tile kept;  ///< The first step's bands. Each further step's are `advance` columns on.
  std::size_t advance;
  std::size_t first_step;
  std::size_t steps;
};

/// Each step's first two bands come as its evidence and leave as its filtered weights, whose
/// largest exponent moves to `powers`. The others get what that predicts, and so does `front`.
void advance_wide(const WideRun& run, const Tile& front, double* powers);

/// Finds each step's marginals from those of the step after it, which `later` carries along. Adds
/// each edge's uses, times each lane's `counted`, to its row of `uses`.
void retreat_wide(const WideRun& run, const Tile& later, const Tile& marginals,
                  const double* counted, const Tile& uses);

/// out = mantissas * 2^exponents, for exponents of at most 0.
void narrow(ConstTile mantissas, ConstTile exponents, Tile out);

}  // namespace baum::scaled
