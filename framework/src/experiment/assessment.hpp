#pragma once

#include "baum/experiment/evaluation.hpp"
#include "baum/experiment/fitting.hpp"
#include "baum/experiment/report.hpp"
#include "experiment/confusion.hpp"
#include "experiment/folds.hpp"

namespace baum {

/// How the words that a decoder finds in some text agree with the data's.
struct WordCounts {
  std::size_t given = 0;
  std::size_t found = 0;
  std::size_t same_bounds = 0;
  std::size_t same_labels = 0;
};

/// What scoring and decoding some data has shown.
struct Findings {
  void add(const Findings& other);
  void add_impossible(const Dataset& data, std::size_t sequence);
  void keep(Snapshot& snapshot);
  /// Adds those of the other processes.
  void gather(const Executor& executor);
  /// Fills in the accuracy, if there were labels, and calls the next.
  void judge(const Matching& matching);
  void judge_words();

  Evaluation evaluation;
  Confusion confusion;
  WordCounts words;
  std::size_t segments = 0;
  std::size_t impossible = 0;
  std::string first_impossible;
};

/// Scores and decodes data, a portion at a time.
class Assessment {
 public:
  /// With `out`, it writes the segments there and keeps the opening.
  Assessment(const Setup& setup, const Model& model, TableWriter* out = nullptr)
      : setup_(setup), model_(model), out_(out) {}

  /// With `counted`, which has a stretch for each sequence, only the labels in those count.
  void add(const Dataset& data, std::span<const Stretch> counted = {});

  Findings findings;
  std::optional<Decoded> opening;  ///< The first sequences, for the report.

 private:
  /// An impossible sequence must not cost the user a finished fit, so this returns the others.
  std::vector<std::size_t> score(const Dataset& data);
  void find_words(const Dataset& data, std::span<const Stretch> counted);

  const Setup& setup_;
  const Model& model_;
  TableWriter* out_;
};

Matching match_by_name(const Names& states);
/// By name where the states were learnt from the labels or given under their names; otherwise by
/// their agreement in `seen`.
Matching match_states(const Fitting& fitting, const Confusion& seen);

}  // namespace baum
