#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "baum/base/error.hpp"
#include "baum/data/block.hpp"

namespace baum {

/// Ragged sequences over shared, unchanging columns. Copies and subsets copy no values.
class Dataset {
 public:
  struct Source {
    std::string name;  ///< Empty if the data gives none.
    Position position;
    std::size_t first_id = 0;  ///< It serves the sequences from this one to the next source's.
    std::string original;      ///< See Request::keeps_originals.
  };
  struct Storage {
    std::vector<Column> observations;  ///< What the emission asked for.
    std::vector<Column> covariates;    ///< What the transition asked for.
    std::vector<Column> labels;        ///< No column, or one whose symbols are states.
    std::vector<Source> sources;       ///< In order; may be left empty.
    bool knows_missing_reals = false;  ///< Whether numeric columns have `has_missing` set rightly.
    std::size_t first_id = 0;          ///< Of the first sequence, where this is a part of the data.
  };

  /// `lengths` cuts the rows into consecutive sequences.
  Dataset(Storage storage, std::span<const std::size_t> lengths);

  std::size_t size() const { return sequences_.size(); }
  std::size_t steps() const { return steps_; }
  const Sequence& operator[](std::size_t index) const { return sequences_[index]; }
  const std::vector<Sequence>& sequences() const { return sequences_; }
  std::string name(std::size_t index) const;
  Position position(std::size_t index) const;
  /// Its name, if the data gives one, and where it came from.
  const Source& source(std::size_t index) const;

  std::span<const Column> observations() const { return storage_->observations; }
  /// Those that the emission produces, without its inputs.
  Names observed_names() const;
  std::span<const Column> covariates() const { return storage_->covariates; }
  /// Algorithms hold every labelled step to its label.
  std::span<const Column> labels() const;
  bool is_fully_labelled() const { return !labels().empty() && !labels()[0].has_missing; }

  /// 0, 1, 2... for each sequence.
  std::vector<std::size_t> indices() const;
  Dataset subset(std::span<const std::size_t> indices) const;
  /// Consecutive subsets of about `steps` steps each, for work whose results need not all be held.
  std::vector<Dataset> portions(std::size_t steps) const;
  Dataset without_labels() const;

  std::vector<ColumnSummary> summarise(std::span<const Column> columns) const;

 private:
  Dataset(const Dataset& whole, std::vector<Sequence> sequences);

  std::shared_ptr<const Storage> storage_;
  std::vector<Sequence> sequences_;
  std::size_t steps_ = 0;
  bool shows_labels_ = true;
};

}  // namespace baum
