#pragma once

#include "baum/model/model.hpp"

namespace baum::online {

/// What it takes to go on learning: the statistics of all the data so far.
struct Memory {
  /// Reads what `save` gave for that same model, and adapts the model as it was adapted then, since
  /// some statistics are taken about the data's centre. `data` is the new data.
  static Memory restore(const Setting& saved, Model& model, const Dataset& data);

  Setting save(const Model& model) const;

  Statistics statistics;
  double steps = 0;                    ///< That they stand for.
  std::vector<ColumnSummary> columns;  ///< The observations', then the covariates'.
};

std::vector<ColumnSummary> summarise_all(const Dataset& data);

}  // namespace baum::online
