#pragma once

#include <deque>

#include "baum/base/temporary_file.hpp"
#include "baum/data/archive.hpp"

namespace baum {

/// An archive with a file for each column, and one for the list of sequences.
class Spool final : public Archive {
 public:
  /// A sequence's rows lie apart, so no portion could hold it whole.
  struct Interleaved : std::exception {};

  explicit Spool(std::size_t portion_bytes) : portion_bytes_(portion_bytes) {}

  void append(const Arrivals& arrivals);
  /// Takes the symbols that the collector has met.
  void close(const Collector& collector);

  std::size_t portions() const override { return portions_.size(); }
  std::size_t steps() const override { return steps_; }
  Dataset load(std::size_t portion) const override;

 private:
  /// One column's values, in the order in which they came.
  class Values {
   public:
    explicit Values(ColumnSpec spec) : spec_(std::move(spec)) {}

    void append(const Column& column, std::size_t first_row);
    void close(const Vocabulary& collected);
    bool is_symbolic() const { return spec_.kind == ColumnKind::symbol; }
    bool has_any_symbol() const { return has_any_symbol_; }
    Column load(std::size_t first_row, std::size_t rows) const;

   private:
    /// Symbols that are stored with the same width.
    struct Run {
      std::size_t first_row;
      std::size_t rows;
      std::size_t offset;
      std::size_t width;
    };

    template <typename Stored>
    void load_symbols(std::size_t offset, std::size_t rows, Symbols& out) const;

    ColumnSpec spec_;
    TemporaryFile file_;
    std::vector<Run> runs_;
    std::vector<Symbol> renumbered_;  ///< Empty if the symbols were fixed.
    bool has_missing_ = false;
    bool has_any_symbol_ = false;
  };

  struct Record {
    std::size_t length;
    std::size_t origin;
    std::size_t line;
    std::size_t name_size;
  };
  struct Portion {
    std::size_t first_row;
    std::size_t sequences;
    std::size_t offset;  ///< Of its records, which their names follow.
    std::size_t bytes;
  };

  void begin_sequence(const Arrivals::Piece& piece, const Dataset::Source& source);
  void close_portion();

  std::size_t portion_bytes_;
  std::size_t row_bytes_ = 0;
  std::array<std::deque<Values>, 3> groups_;  ///< Observations, covariates and labels.
  TemporaryFile list_;
  std::vector<Portion> portions_;
  std::vector<std::shared_ptr<const Origin>> origins_;
  std::deque<std::size_t> name_hashes_;  ///< Of the sequences that could return.
  std::vector<Record> records_;          ///< Of the portion being filled.
  std::string names_;
  std::size_t first_row_ = 0;
  std::size_t steps_ = 0;
  std::size_t latest_ = 0;  ///< The number of the latest sequence.
};

}  // namespace baum
