#pragma once

#include <functional>

#include "baum/algorithm/problem.hpp"

namespace baum {

enum class Marginals {
  filtered,  ///< Given the observations so far.
  smoothed,  ///< Given the whole sequence, and that it ends there.
};

/// Takes the marginals of some steps of a sequence: a row per step, a column per inner state.
/// Pieces come from any thread and in any order. A step may come again, and the last time counts.
using MarginalSink =
    std::function<void(std::size_t sequence, std::size_t first_step, ConstTile marginals)>;

/// One sequence's recursions, for study: logarithms, a row per step, a column per inner state.
struct Trellis {
  Matrix forward;   ///< P(observations up to t, state at t).
  Matrix backward;  ///< P(the later observations and the end | state at t).
};

/// Sums over hidden paths. Only `score` accepts an impossible sequence; the rest throw
/// ImpossibleSequence. Members are called from many threads at once.
class Inference : public Component {
 public:
  ~Inference() override;

  /// An approximation says no, and `baum check` then does not hold it to enumeration.
  virtual bool is_exact() const { return true; }

  /// The log-likelihood of each sequence.
  virtual std::vector<double> score(const Problem& problem) const = 0;
  virtual void marginals(const Problem& problem, Marginals kind,
                         const MarginalSink& sink) const = 0;
  /// The E step: expected statistics of this process's sequences, with their log-likelihood.
  virtual Statistics expect(const Problem& problem) const = 0;
  virtual Trellis trellis(const Problem& problem, std::size_t sequence) const = 0;
};

/// P(state i at t, state j at t + 1 | the sequence), by the user's states: row t, column i * K + j.
Matrix pair_posteriors(const Problem& problem, std::size_t sequence, const Trellis& trellis);

/// The marginals of the user's states: a row for each step of each sequence, in order.
Matrix state_marginals(const Inference& inference, const Problem& problem, Marginals kind);
/// The same into `out`. `written(rows)` is called after each piece, from any thread.
void fill_marginals(const Inference& inference, const Problem& problem, Marginals kind, Tile out,
                    const std::function<void(std::size_t)>& written);

}  // namespace baum
