#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "baum/data/symbols.hpp"

namespace baum {

class Mapping;

enum class ColumnKind {
  real,
  count,  ///< Stored as reals; reading refuses fractions and negative numbers.
  symbol,
};

/// Where a column may lack its value. Reading refuses a gap anywhere else.
enum class Gaps { anywhere, at_first_step, nowhere };

/// A support that spans columns: the one that has the rule, and those that follow it.
struct RowRule {
  std::size_t width;
  /// Why such a row cannot be; empty if it can.
  std::function<std::string(std::span<const double> row)> objection;
};

/// A column that a component asks for.
struct ColumnSpec {
  std::string name;  ///< Empty if the data has yet to name it.
  ColumnKind kind = ColumnKind::real;
  /// The only symbols allowed. If null, the symbols are collected from the data.
  std::shared_ptr<const Vocabulary> symbols;
  bool unknown_is_missing = false;
  /// For a component that takes any text: each data set then has its own symbols, in no set order,
  /// and blocks give their names.
  bool is_open = false;
  /// The support of a numeric column. Reading refuses what lies outside it.
  /// As `least`, `above_zero` leaves out 0 itself.
  static constexpr double above_zero = std::numeric_limits<double>::min();
  double least = std::numeric_limits<double>::lowest();
  double most = std::numeric_limits<double>::max();
  double period = 0;   ///< If above 0, values that far apart are the same, as angles are.
  std::string advice;  ///< Ends the message about a value outside the support.
  Gaps gaps = Gaps::anywhere;
  std::shared_ptr<const RowRule> rule;

  /// An emission depends on an input and does not produce it.
  bool is_input = false;
  /// If above 0, this input is not read. It is the numeric column `source_offset` places before it,
  /// so many steps earlier, and missing until a sequence has had that many. A transition's last
  /// covariate may have a lag of 1: it is then the first observed column, which must be symbolic.
  std::size_t lag = 0;
  std::size_t source_offset = 0;

  bool is_covariate() const { return is_input && lag == 0; }
  /// A missing value is admitted.
  bool admits(double value) const {
    if (value < least || value > most) return false;
    return kind != ColumnKind::count || !(value < 0 || value > std::floor(value));
  }
};

/// A view of numbers that lie `stride` apart.
struct Numbers {
  const double* data = nullptr;
  std::size_t size = 0;
  std::size_t stride = 1;

  double operator[](std::size_t row) const { return data[row * stride]; }
};

/// One value per step, in `numbers()` (NaN if missing) or in `symbols`, as the kind says.
struct Column {
  ColumnSpec spec;
  std::vector<double> reals;
  Symbols symbols;
  bool has_missing = false;
  Numbers borrowed;  ///< Stands in for `reals` while `keeper` is set.
  std::shared_ptr<const void> keeper;
  const Mapping* mapping = nullptr;  ///< The keeper, if it is a temporary file.

  Numbers numbers() const { return keeper ? borrowed : Numbers{reals.data(), reals.size()}; }
  bool is_symbolic() const { return spec.kind == ColumnKind::symbol; }
  std::size_t size() const { return is_symbolic() ? symbols.size() : numbers().size; }
};

/// What a component is told about a column of the training data before it is trained.
struct ColumnSummary {
  ColumnSpec spec;          ///< With its symbols filled in.
  std::size_t present = 0;  ///< Values that are not missing.
  double mean = 0;
  double variance = 0;
  double resolution = 0;  ///< The least gap seen between two values; 0 if they are all the same.
  double least = 0;
  double most = 0;
  /// Of a sample. The deviation is the quartiles' distance, scaled to match a normal's.
  double median = 0;
  double robust_deviation = 0;
  /// One over the density where the sample's distinct values lie closest; 0 if there is only one.
  double peak_width = 0;
  std::vector<std::size_t> frequencies;  ///< Of each symbol, if the column is open.

  /// The symbols of such a column that occur so often at least, the commonest first.
  std::vector<Symbol> commonest(std::size_t least_frequency) const;
};

}  // namespace baum
