#pragma once

#include "baum/base/random.hpp"
#include "baum/model/model_part.hpp"

namespace baum {

/// How each state produces observations. It sees flat blocks and knows nothing of sequences.
///
/// Tables have a row per state and a column per observation, so a plain loop along a row
/// vectorises.
class Emission : public ModelPart {
 public:
  using ModelPart::ModelPart;
  ~Emission() override;
  virtual std::unique_ptr<Emission> clone() const = 0;

  /// The columns of its blocks, given the names that the data offers; none are offered where there
  /// is no data. Throws InputError if they do not suit it.
  virtual std::vector<ColumnSpec> columns(const Names& offered) const = 0;

  /// How many observations it takes to make a call worth while. Blocks may still be smaller.
  virtual std::size_t preferred_block() const { return 0; }

  /// Fills `out`. A missing value is marginalised: alone, its log density is 0.
  virtual void log_densities(const Block& observations, Tile out) const = 0;

  /// Adds the statistics of the observations, each weighted by its probability of each state.
  virtual void accumulate(const Block& observations, ConstTile weights,
                          std::span<double> statistics) const = 0;

  /// Sets the parameters that are not frozen, never lowering the weighted likelihood. Statistics
  /// taken about the old parameters must be left as if taken about the new.
  virtual void update(std::span<double> statistics, Update& update) = 0;

  /// Draws an observation for each of `states` into `out`, which has a row per column of data.
  /// A symbol is written as its number.
  virtual void sample(std::span<const State> states, Random& random, Tile out) const = 0;
};

/// One column of `kind` per offered name. `width` is how many the parameters need, or 0 for any.
std::vector<ColumnSpec> offered_columns(const Names& offered, ColumnKind kind, std::size_t width);

// Optional abilities. An emission offers one by deriving from it as well.

/// Spares `scaled` an exponential per state and observation.
class DirectProbabilities {
 public:
  virtual ~DirectProbabilities();
  /// The exponentials of `log_densities`. None may exceed 1.
  virtual void probabilities(const Block& observations, Tile out) const = 0;
};

/// Lets `forecast` predict numeric observations.
class KnownMoments {
 public:
  virtual ~KnownMoments();
  virtual double mean(State state, std::size_t column) const = 0;
  virtual double variance(State state, std::size_t column) const = 0;
};

}  // namespace baum
