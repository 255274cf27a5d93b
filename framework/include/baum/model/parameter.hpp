#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "baum/base/matrix.hpp"
#include "baum/model/states.hpp"

namespace baum {

enum class Domain {
  real,
  positive,
  count,         ///< At least 0, and not always whole.
  probability,   ///< Each value is from 0 to 1.
  distribution,  ///< Each row also sums to 1, and is checked and normalised on reading.
};

enum class Shape {
  over_states,      ///< One row, with a column per state. Written as a flat list.
  by_state,         ///< A row per state.
  state_by_state,   ///< Row = from-state, column = to-state.
  matrix_by_state,  ///< One of those for each state, held as one long row.
};

/// A table of numbers that the user may give and training may change.
///
/// The framework saves, freezes, counts and reorders parameters, so a component only declares them.
struct Parameter {
  /// Reads `setting` (lists of rows, or maps by name) unless it is null. `columns` names the
  /// columns of a `by_state` table; without it, the first row sets their number.
  Parameter(std::string name, Domain domain, Shape shape, const Setting& setting,
            const States& states, const Vocabulary* columns = nullptr);
  /// The same for a `by_state` table that must have `width` columns.
  Parameter(std::string name, Domain domain, Shape shape, const Setting& setting,
            const States& states, std::size_t width);

  /// Unless it was given, takes `row` for every state.
  void default_to(std::span<const double> row, const States& states);
  /// A probability given as zero stays zero.
  bool allows(std::size_t row, std::size_t column) const {
    return forbidden.empty() || !forbidden[row * values.columns() + column];
  }
  /// How many of the `count` cells from `first` on it allows.
  std::size_t allowed_cells(std::size_t first, std::size_t count) const;
  /// How many numbers training is free to choose.
  std::size_t free_count() const;
  /// Sets a row of probabilities in proportion to `counts` plus `pseudocount`, to sum to `mass`.
  /// With no counts to go by, the row keeps its proportions and the result is false.
  bool estimate(std::size_t row, std::span<const double> counts, double pseudocount,
                double mass = 1);
  /// The same for a row that is only part of one: the cells from `first` on.
  bool estimate_cells(std::size_t first, std::span<const double> counts, double pseudocount,
                      double mass = 1);
  /// The logarithm of the prior that adding `pseudocount` stands for, less a constant.
  double log_prior(double pseudocount) const;
  /// State `order[i]` becomes state i.
  void reorder_states(std::span<const std::size_t> order);
  Setting save() const;

  std::string name;
  Domain domain;
  Shape shape;
  Matrix values;  ///< Empty until it is given or initialised.
  bool given = false;
  bool frozen = false;
  double period = 0;  ///< If above 0, values that far apart are the same.
  std::vector<bool> forbidden;
  Position position;  ///< Where it was given.
  Names headings;     ///< For printing a table whose columns are not the data's.
  /// The same where they would be too many to list.
  std::function<std::string(std::size_t column)> name_column;
};

/// The number of columns that these tables share, or 0 if none has values yet. Refuses the user's
/// tables if they differ.
std::size_t common_width(const std::vector<const Parameter*>& tables);

/// An expected count below this is no evidence at all: what rests on it keeps its value.
inline constexpr double negligible_weight = 1e-40;

/// `value`, if the parameter's domain admits it. `typed` is where it came from.
double checked_value(const Parameter& parameter, double value, const Setting& typed);

/// Row `state` of a table as the user wrote it. A large table stands for each of its rows.
const Setting& typed_row(const Setting& table, const States& states, std::size_t state);
/// How many values such a row has.
std::size_t typed_width(const Setting& row);

/// Checks that typed probabilities sum to 1 and returns the factor that normalises them.
/// `typed` holds the settings that they were read from, whose digits say how they were rounded.
double normaliser(double total, std::span<const Setting* const> typed, const std::string& what);

}  // namespace baum
