#pragma once

#include "baum/base/random.hpp"
#include "baum/model/model_part.hpp"

namespace baum {

struct Edge {
  State to;
  double weight;  ///< Above 0. The weights that leave a state sum to 1 at most.
};

/// Expected counts by inner state, and the transition's own statistics.
struct TransitionCounts {
  std::span<double> start;
  std::span<double> end;
  std::span<double> moves;
};

/// How the chain starts, moves and ends.
///
/// An author supplies the edges. The operators, which advance many sequences at once, default to
/// the edges and are overridden for speed. Their tiles have a row per inner state and a column per
/// lane, and `covariates` has a row per lane: that of the step being entered. They are called at
/// every step, where copying a tile would cost more than a small product does, so they take
/// references.
class Transition : public ModelPart {
 public:
  explicit Transition(const ModelContext& context);
  ~Transition() override;
  virtual std::unique_ptr<Transition> clone() const = 0;

  /// The columns that the weights depend on.
  virtual std::vector<ColumnSpec> covariates() const { return {}; }

  /// A chain may run on more states than the user's. If so, this gives the user's state for each,
  /// and each path of the user's must have exactly one inner path.
  virtual std::span<const State> outer_states() const { return {}; }
  /// Whether those are pairs, numbered before * K + now, where a `before` of K is the start.
  virtual bool pairs_states() const { return false; }
  std::size_t inner_size() const;
  State outer(State inner) const;

  /// By inner state.
  virtual std::vector<double> start_weights() const;
  /// By inner state; all 1 unless sequences end by stopping.
  virtual std::vector<double> end_weights() const;
  bool can_end() const { return can_end_; }
  /// Whether a stretch cut from the middle of a sequence may be no sequence of this chain.
  bool is_anchored() const { return can_end_ || !start_.forbidden.empty(); }

  /// Appends the edges that leave `from`, given one row of covariates.
  virtual void successors(State from, const Block& covariates, std::vector<Edge>& edges) const = 0;
  /// Adds `weight` uses of one edge to the statistics.
  virtual void count(State from, State to, double weight, const Block& covariates,
                     std::span<double> statistics) const = 0;
  /// Sets the parameters that are not frozen.
  virtual void update(TransitionCounts counts, Update& update) = 0;

  /// Chooses starting values for the parameters that were not given, such that the chain stays in a
  /// state with about the probability `stay`.
  virtual void initialise(double /*stay*/, Random& /*random*/) {}
  /// Whether reordering the parameters is all that renumbering the states takes.
  virtual bool treats_states_alike() const { return false; }

  /// Called after a fit to sequences of up to so many steps. True if it has taken on more inner
  /// states, because it had too few; the fit then goes on from there.
  virtual bool grow(std::size_t /*longest_sequence*/) { return false; }

  /// out(j) = sum over i of in(i) * weight(i, j).
  virtual void forward(const ConstTile& in, const Block& covariates, const Tile& out) const;
  /// out(i) = sum over j of weight(i, j) * in(j).
  virtual void backward(const ConstTile& in, const Block& covariates, const Tile& out) const;
  /// out(j) = max over i of in(i) + log weight(i, j).
  virtual void max_forward(const ConstTile& in, const Block& covariates, const Tile& out) const;
  /// Replaces each lane's state j by the first i that attains the maximum of `max_forward`.
  virtual void best_predecessors(const ConstTile& in, const Block& covariates,
                                 std::span<State> states) const;
  /// Counts each edge before(i) * weight(i, j) * after(j) times. The columns span many steps.
  virtual void accumulate(const ConstTile& before, const ConstTile& after, const Block& covariates,
                          std::span<double> statistics) const;

  /// `start`, and `end` if there is one. An override appends its own to these.
  std::vector<Parameter*> parameters() override;
  /// Makes the start uniform and any end small, unless they were given. An override calls this
  /// first.
  void adapt(std::span<const ColumnSummary> columns) override;

 protected:
  friend class MoveTable;

  /// Sets that state's end probability, if it may change, from how often it moved and ended.
  /// `prior` has what is added to those two. Returns what is left for its edges.
  double estimate_end(std::size_t from, std::array<double, 2> moved_and_ended,
                      std::array<double, 2> prior, Update& update);
  /// Sums counts by inner state into counts by the user's.
  std::vector<double> by_outer_state(std::span<const double> counts) const;
  /// Whether training may change that state's end probability.
  bool learns_end(std::size_t from) const {
    return can_end_ && !end_.frozen && end_.allows(0, from);
  }
  /// What is left for the edges that leave a state.
  double moving_mass(std::size_t from) const { return can_end_ ? 1 - end_.values(0, from) : 1; }

  Parameter& start() { return start_; }
  Parameter& end() { return end_; }
  const Parameter& start() const { return start_; }
  const Parameter& end() const { return end_; }

 private:
  bool can_end_;
  Parameter start_;
  Parameter end_;
};

/// A transition whose inner states are those pairs.
class PairTransition : public Transition {
 public:
  explicit PairTransition(const ModelContext& context);
  ~PairTransition() override;

  std::span<const State> outer_states() const final { return outer_; }
  bool pairs_states() const final { return true; }
  std::vector<double> start_weights() const final;

 protected:
  std::size_t size() const { return states().size(); }

 private:
  std::vector<State> outer_;
};

/// Sums a row of values by inner state into `out`, by the user's states.
void fold_inner_states(const Transition& transition, std::span<const double> inner,
                       std::span<double> out);
/// The same for a table with a row for each inner state. The transition must have inner states.
void fold_inner_rows(const Transition& transition, const ConstTile& inner, const Tile& out);

}  // namespace baum
