#pragma once

#include "baum/base/random.hpp"
#include "baum/model/model_part.hpp"

namespace baum {

/// Calls a visitor with the training data and rough weights for the states, a block at a time. It
/// may be called again.
using VisitWeighted = std::function<void(const Block& observations, ConstTile weights)>;
using WeightedData = std::function<void(const VisitWeighted&)>;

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
  /// A symbol is written as its number. The rows of inputs come filled in. Throws InputError if
  /// this family cannot draw.
  virtual void sample(std::span<const State> states, Random& random, Tile out) const = 0;

  /// Whether reordering the parameters is all that renumbering the states takes.
  virtual bool treats_states_alike() const { return !view_parameters().empty(); }

  // For a family with hidden parts of its own, such as a mixture's components.

  /// How many separate clumps of data one state may have.
  virtual std::size_t modes() const { return 1; }
  /// Gives different starting values to parts that are alike, which no update would ever do. What
  /// the user gave is frozen meanwhile.
  virtual void tell_parts_apart(const WeightedData& /*data*/, Random& /*random*/) {}
  /// Puts them in a canonical order.
  virtual void sort_parts() {}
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

/// Spares `beam` the states that it has given up.
class ChosenDensities {
 public:
  virtual ~ChosenDensities();

  /// What `log_densities` gives for some states, on a block of one observation.
  virtual void chosen_log_densities(const Block& observation, std::span<const State> states,
                                    std::span<double> out) const = 0;
};

/// Makes the densities depend on the state before as well, where the transition `pairs_states`.
/// These two then stand in for the emission's own, with a row for each inner state.
class PairDensities {
 public:
  virtual ~PairDensities();
  /// Called before anything else, if they will be used.
  virtual void expect_pairs() = 0;
  virtual void pair_log_densities(const Block& observations, Tile out) const = 0;
  virtual void accumulate_pairs(const Block& observations, ConstTile weights,
                                std::span<double> statistics) const = 0;
};

/// Lets `lattice` find words in raw text: any stretch of it may be an observation.
class SpanDensities {
 public:
  /// Goes through text a character at a time. It serves one thread.
  class Scanner {
   public:
    virtual ~Scanner();
    /// No span reaches back past this point.
    virtual void cut() = 0;
    /// The log densities of the spans that end with `letter`: row n for the one of n + 1
    /// characters, and a column per state, padded to a multiple of `widest_vector`.
    virtual ConstTile next(char32_t letter) = 0;
  };

  static constexpr std::size_t longest_span = 32;

  virtual ~SpanDensities();
  /// For spans of up to `longest` characters. `listed`, which may be empty, has strings that are
  /// known to be words. The emission must outlive the scanner, unchanged.
  virtual std::unique_ptr<Scanner> scanner(const std::shared_ptr<const Names>& listed,
                                           std::size_t longest) const = 0;
};

/// Lets `forecast` predict numeric observations. A column that has no mean in any state gives NaN.
class KnownMoments {
 public:
  virtual ~KnownMoments();
  virtual double mean(State state, std::size_t column) const = 0;
  virtual double variance(State state, std::size_t column) const = 0;
};

/// Does the same for an emission whose mean is linear in its inputs. A column that it lags by n
/// steps it also lags by each smaller number.
class LinearResponse {
 public:
  virtual ~LinearResponse();
  /// A row for each column that it produces: the intercept, then a slope for every column of a
  /// block.
  virtual Matrix coefficients(State state) const = 0;
  /// Of those that it produces.
  virtual Matrix noise_covariance(State state) const = 0;
};

}  // namespace baum
