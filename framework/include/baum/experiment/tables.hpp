#pragma once

#include <functional>

#include "baum/experiment/experiment.hpp"
#include "baum/model/long_run.hpp"

// The tables that commands print. Each is written as it is computed, a portion of the data at a
// time.

namespace baum {

/// Takes text in order.
using TextSink = std::function<void(std::string_view)>;

/// Tab-separated rows. Numbers read back exactly, and a cell that holds a tab, a line break or a
/// quote is quoted as in CSV. Call `flush` at the end.
class TableWriter {
 public:
  explicit TableWriter(TextSink sink) : sink_(std::move(sink)) {}

  static std::string escape(std::string_view text);
  static Names escape(const Names& texts);

  void header(const Names& names);
  /// A cell that `escape` has been through, or that needs nothing.
  TableWriter& cell(std::string_view escaped) {
    char* to = room_for(escaped.size());
    for (const char letter : escaped)
      *to++ = letter;  // most cells are too short to be worth a call
    return end_cell(to);
  }
  TableWriter& cell(std::size_t value);
  TableWriter& cell(double value);
  TableWriter& cells(std::span<const double> values);
  void end_row();
  /// Whole lines of some other format.
  void verbatim(std::string_view lines);
  void flush();

 private:
  char* room_for(std::size_t size) {
    if (used_ + size >= buffer_.size()) buffer_.resize(2 * (used_ + size + 1));
    return &buffer_[used_];
  }
  TableWriter& end_cell(char* end) {
    *end = '\t';
    used_ = static_cast<std::size_t>(end - buffer_.data()) + 1;
    return *this;
  }
  template <typename Number>
  TableWriter& number_cell(Number value);

  TextSink sink_;
  std::string buffer_;
  std::size_t used_ = 0;
};

/// A small table as text, with its header first.
using Table = std::vector<Names>;
void write_rows(const Table& table, TableWriter& out);

enum class PathFormat { steps, paths, segments, bed };
inline constexpr std::array<std::string_view, 4> path_formats = {"steps", "paths", "segments",
                                                                 "bed"};

/// A stretch of steps in one state, from `start` up to but not including `end`.
struct Segment {
  std::size_t start;
  std::size_t end;
  State state;
};

/// Calls `visit(segment)` for each segment of a path, in order.
template <typename Visit>
void for_each_segment(const Symbols& path, const Visit& visit) {
  path.visit([&](auto states) {
    for (std::size_t start = 0, end = 0; start < states.size(); start = end) {
      while (end < states.size() && states[end] == states[start]) ++end;
      visit(Segment{start, end, states[start]});
    }
  });
}

void write_scores(const Setup& setup, const Dataset& data, TableWriter& out);
void write_marginals(const Setup& setup, const Dataset& data, Marginals kind, TableWriter& out);
void write_forecast(const Setup& setup, const Dataset& data, std::size_t steps,
                    const Dataset* covariates, TableWriter& out);
void write_samples(const SavedModel& saved, std::size_t sequences, std::size_t length,
                   const Dataset* covariates, TableWriter& out);

/// Each state's stationary share and expected stay.
void write_long_run(const States& states, const LongRun& run, TableWriter& out);
/// The states and moves, in Graphviz's language.
std::string to_graphviz(const States& states, const LongRun& run);
/// Decodes the data and writes the result.
void write_decoded(const Setup& setup, const Dataset& data, PathFormat format, TableWriter& out);
/// A sequence's or a state's name, as a cell of that format.
std::string path_cell(const std::string& name, PathFormat format);
void write_path_header(PathFormat format, TableWriter& out);
/// The rows for `paths`, which belong to `problem`'s sequences.
void write_paths(const Problem& problem, const std::vector<Paths>& paths, PathFormat format,
                 TableWriter& out);

// These read standard input, and flush their rows whenever they have to wait for more.

void write_filtered_stream(const SavedModel& saved, bool with_labels, TableWriter& out);
/// In any format but `paths`.
void write_decoded_stream(const SavedModel& saved, const OnlineDecoder& decoder, bool with_labels,
                          PathFormat format, TableWriter& out);

}  // namespace baum
