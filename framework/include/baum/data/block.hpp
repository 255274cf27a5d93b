#pragma once

#include "baum/base/matrix.hpp"
#include "baum/data/column.hpp"

namespace baum {

/// A run of rows of some columns, with no trace of the sequences that they came from. It is a view.
class Block {
 public:
  struct Values {
    const double* reals = nullptr;
    const Symbol* symbols = nullptr;
    bool has_missing = false;
    const std::shared_ptr<const Vocabulary>* names = nullptr;
  };

  Block() = default;
  Block(std::span<const Values> columns, std::size_t first, std::size_t size)
      : columns_(columns), first_(first), size_(size) {}

  std::size_t size() const { return size_; }
  std::size_t width() const { return columns_.size(); }
  std::span<const double> reals(std::size_t column) const {
    return {columns_[column].reals + first_, size_};
  }
  std::span<const Symbol> symbols(std::size_t column) const {
    return {columns_[column].symbols + first_, size_};
  }
  /// What those symbols stand for.
  const std::shared_ptr<const Vocabulary>& names(std::size_t column) const {
    return *columns_[column].names;
  }
  bool is_symbolic(std::size_t column) const { return columns_[column].symbols != nullptr; }
  /// For code that is not hot: a number, or a symbol's number. NaN if it is missing.
  double value(std::size_t column, std::size_t row) const {
    if (!is_symbolic(column)) return reals(column)[row];
    const Symbol symbol = symbols(column)[row];
    return symbol == missing_symbol ? std::nan("") : symbol;
  }
  /// If false, a loop over the column need not test for missing values.
  bool may_be_missing(std::size_t column) const { return columns_[column].has_missing; }
  /// `count` of the columns, from `first` on.
  Block some_columns(std::size_t first, std::size_t count) const {
    return {columns_.subspan(first, count), first_, size_};
  }
  Block slice(std::size_t first, std::size_t size) const {
    return {columns_, first_ + first, size};
  }

 private:
  std::span<const Values> columns_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

/// A run of rows in some columns. It has at least one.
struct Sequence {
  std::size_t first = 0;
  std::size_t length = 0;
  std::size_t id = 0;  ///< Its place in the data as read, which a subset keeps.
};

/// Copies `rows` of each column to the end of its like in `to`, which may start empty.
void append_rows(std::span<const Column> from, const Sequence& rows, std::vector<Column>& to);

/// Unpacks stored columns into blocks, a stretch at a time. It serves one thread.
class Blocks {
 public:
  Blocks() = default;
  /// The rows of one sequence. `columns` must outlive the use.
  Blocks(std::span<const Column> columns, const Sequence& sequence) {
    open(columns, {&sequence, 1});
  }
  Blocks(const Blocks&) = delete;
  Blocks& operator=(const Blocks&) = delete;

  /// Sequences side by side, longest first: a block's row is `step * lanes.size() + lane`. A lane
  /// whose sequence has ended repeats its last row.
  void open(std::span<const Column> columns, std::span<const Sequence> lanes);

  /// Valid until the next call.
  Block at(std::size_t first_step, std::size_t steps) {
    if (first_step < first_ || first_step + steps > end_) unpack(first_step, first_step + steps);
    return {values_, (first_step - first_) * lanes_.size(), steps * lanes_.size()};
  }
  std::size_t width() const { return columns_.size(); }
  Block all() { return at(0, lanes_.front().length); }

 private:
  void unpack(std::size_t first, std::size_t end);

  std::span<const Column> columns_;
  std::vector<Sequence> lanes_;
  std::size_t stretch_ = 0;
  std::size_t first_ = 0;  ///< The steps that are unpacked.
  std::size_t end_ = 0;
  std::vector<Block::Values> values_;
  Scratch<double> reals_;
  Scratch<Symbol> symbols_;
};

}  // namespace baum
