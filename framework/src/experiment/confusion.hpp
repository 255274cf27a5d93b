#pragma once

#include <map>

#include "baum/experiment/tables.hpp"

namespace baum {

/// The state that counts as right for each label. A label that has none is always wrong.
using Matching = std::map<std::string, State>;

/// How many steps of each label were decoded as each state.
class Confusion {
 public:
  /// Counts steps by the symbols of one column of labels, which is quicker than by their names.
  class Tally {
   public:
    /// From `first` up to `end` in a sequence. With no path, they fall to `missing_symbol`.
    void add(const Dataset& data, std::size_t sequence, const Symbols* path, std::size_t first,
             std::size_t end);

   private:
    friend class Confusion;
    std::unordered_map<std::uint64_t, std::size_t> steps_;
  };

  void add(const Tally& tally, const Vocabulary& labels);
  void add(const Confusion& other);
  void add(const std::string& label, State state) { ++steps_[label][state]; }
  void keep(Snapshot& snapshot);

  bool empty() const { return steps_.empty(); }
  std::size_t steps() const;
  std::size_t right(const Matching& matching) const;

  /// Different states for different labels, such that the most steps are right.
  Matching by_agreement() const;
  Names labels_outside(const Vocabulary& known) const;

  /// A header, then a row for each label with its matched state. Empty past `most_states`.
  Table table(const States& states, const Matching& matching, std::size_t most_states) const;

 private:
  std::map<std::string, std::map<State, std::size_t>> steps_;
};

}  // namespace baum
