#pragma once

#include "baum/model/transition.hpp"

namespace baum {

/// A transition with a fixed list of edges. Its operators run at vector speed and cost in
/// proportion to that list, and its statistics are the uses of each edge, in the list's order.
class SparseTransition : public Transition {
 public:
  struct Arc {
    State from;
    State to;
    double weight;  ///< It may be 0.
  };
  /// Arcs by the state at one of their ends.
  struct Lists {
    struct Entry {
      State other;
      double weight;
    };
    std::span<const Entry> of(std::size_t state) const {
      return {entries.data() + firsts[state], entries.data() + firsts[state + 1]};
    }

    std::vector<std::size_t> firsts;
    std::vector<Entry> entries;
  };

  using Transition::Transition;
  ~SparseTransition() override;

  void successors(State from, const Block& covariates, std::vector<Edge>& edges) const final;
  void forward(const ConstTile& in, const Block& covariates, const Tile& out) const final;
  void backward(const ConstTile& in, const Block& covariates, const Tile& out) const final;
  void max_forward(const ConstTile& in, const Block& covariates, const Tile& out) const final;
  void best_predecessors(const ConstTile& in, const Block& covariates,
                         std::span<State> states) const final;
  std::size_t statistics_size() const final { return leaving_.entries.size(); }
  void count(State from, State to, double weight, const Block& covariates,
             std::span<double> statistics) const final;
  void accumulate(const ConstTile& before, const ConstTile& after, const Block& covariates,
                  std::span<double> statistics) const final;

 protected:
  /// Call this from `refresh`, always with the same pairs, in order of `from` and then of `to`.
  void set_arcs(std::span<const Arc> arcs);

 private:
  Lists leaving_;
  Lists entering_;
  Lists log_entering_;
};

}  // namespace baum
