#pragma once

#include <cmath>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "baum/data/vocabulary.hpp"

namespace baum {

enum class ColumnKind {
  real,
  count,  ///< Stored as reals; reading refuses fractions and negative numbers.
  symbol,
};

/// A column that a component asks for.
struct ColumnSpec {
  std::string name;  ///< Empty if the data has yet to name it.
  ColumnKind kind = ColumnKind::real;
  /// The only symbols allowed. If null, the symbols are collected from the data.
  std::shared_ptr<const Vocabulary> symbols;
  bool unknown_is_missing = false;
  /// The support of a numeric column. Reading refuses what lies outside it.
  /// As `least`, `above_zero` leaves out 0 itself.
  static constexpr double above_zero = std::numeric_limits<double>::min();
  double least = std::numeric_limits<double>::lowest();
  double most = std::numeric_limits<double>::max();

  /// A missing value is admitted.
  bool admits(double value) const {
    if (value < least || value > most) return false;
    return kind != ColumnKind::count || !(value < 0 || value > std::floor(value));
  }
};

/// One value per step, in `numbers()` (NaN if missing) or in `symbols`, as the kind says.
struct Column {
  ColumnSpec spec;
  std::vector<double> reals;
  std::vector<Symbol> symbols;
  bool has_missing = false;
  std::span<const double> borrowed;  ///< Stands in for `reals` while `keeper` is set.
  std::shared_ptr<const void> keeper;

  std::span<const double> numbers() const { return keeper ? borrowed : reals; }
  bool is_symbolic() const { return spec.kind == ColumnKind::symbol; }
  std::size_t size() const { return is_symbolic() ? symbols.size() : numbers().size(); }
  /// Becomes the given rows of `source`, in the given order.
  void gather(const Column& source, std::span<const std::size_t> rows);
};

/// A run of rows of some columns, with no trace of the sequences that they came from.
/// It is a view: it lives no longer than the columns do.
class Block {
 public:
  Block() = default;
  Block(std::span<const Column> columns, std::size_t first, std::size_t size)
      : columns_(columns), first_(first), size_(size) {}

  std::size_t size() const { return size_; }
  std::size_t width() const { return columns_.size(); }
  std::span<const double> reals(std::size_t column) const {
    return {columns_[column].numbers().data() + first_, size_};
  }
  std::span<const Symbol> symbols(std::size_t column) const {
    return {columns_[column].symbols.data() + first_, size_};
  }
  /// If false, a loop over the column need not test for missing values.
  bool may_be_missing(std::size_t column) const { return columns_[column].has_missing; }
  Block slice(std::size_t first, std::size_t size) const {
    return {columns_, first_ + first, size};
  }

 private:
  std::span<const Column> columns_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

/// What a component is told about a column of the training data before it is trained.
struct ColumnSummary {
  ColumnSpec spec;          ///< With its symbols filled in.
  std::size_t present = 0;  ///< Values that are not missing.
  double mean = 0;
  double variance = 0;
  double resolution = 0;  ///< The least gap seen between two values; 0 if they are all the same.
};

}  // namespace baum
