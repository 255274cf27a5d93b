#pragma once

#include "baum/algorithm/way_back.hpp"

namespace baum::fixed_lag {

/// Some consecutive steps of a sequence, filtered.
struct Past {
  bool has_covariates() const { return covariates->width() > 0; }

  ConstTile filtered;  ///< A row per step, a column per inner state.
  Blocks* covariates;
  std::function<ConstTile()> logs;  ///< The same as logarithms, asked for only if they are needed.
};

}  // namespace baum::fixed_lag
