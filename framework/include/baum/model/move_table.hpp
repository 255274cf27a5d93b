#pragma once

#include "baum/model/priors.hpp"
#include "baum/model/transition.hpp"

namespace baum {

/// The probabilities of the moves that leave each state, which with that state's end sum to 1.
///
/// It belongs to a transition, the `owner` in each call, and looks after its start and end too.
class MoveTable {
 public:
  /// Every pair of states, from the keys `probabilities` and `pseudocount`.
  MoveTable(Transition& owner, const Options& options, const Setting& typed_end);
  /// Only some moves, as one flat list in which state i has those from `firsts[i]` on. `typed` has
  /// each one's probability, or is empty. `targets` has the state that each enters.
  MoveTable(Transition& owner, const Options& options, const Setting& typed_end,
            std::vector<std::size_t> firsts, std::span<const State> targets,
            std::span<const Setting* const> typed);

  Parameter& parameter() { return table_; }
  const Parameter& parameter() const { return table_; }
  const Pseudocount& pseudocount() const { return pseudocount_; }

  /// Unless they were given, makes each state's moves proportional to `weight(from, cell)`.
  void guess(Transition& owner, const std::function<double(std::size_t, std::size_t)>& weight);
  /// The same, at random, such that a state stays with about the probability `stay`, if it can.
  void guess(Transition& owner, double stay, Random& random);
  /// `counts` are by the user's states, with a move for each cell.
  void update(Transition& owner, const TransitionCounts& counts, Update& update);
  std::size_t free_parameters(const Transition& owner) const;
  double log_prior(const Transition& owner) const;

 private:
  std::size_t states() const { return firsts_.size() - 1; }
  std::span<double> row(std::size_t from) {
    return table_.values.flat().subspan(firsts_[from], firsts_[from + 1] - firsts_[from]);
  }
  std::size_t allowed_moves(std::size_t from) const;
  void end_with_the_remainder(Transition& owner, const Setting& typed_end);
  void normalise(Transition& owner, std::size_t from, std::vector<const Setting*> typed,
                 const Setting& typed_end);

  Parameter table_;
  Pseudocount pseudocount_;
  std::vector<std::size_t> firsts_;
  std::vector<std::optional<std::size_t>> stays_;  ///< The place in each row of the move to itself.
};

}  // namespace baum
