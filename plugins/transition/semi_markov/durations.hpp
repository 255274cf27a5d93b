#pragma once

#include "baum/model/model_part.hpp"

namespace baum::semi_markov {

/// For each age of a stay, from 1 on: how likely it is to end there and to go on, or how often it
/// did.
struct Ages {
  std::vector<double> ending;
  std::vector<double> lasting;
};

/// How long each state's stays last: a table, or one step more than a Poisson or a negative
/// binomial count.
class Durations {
 public:
  static Schema options();
  Durations(const Options& options, const States& states);

  /// How many ages are told apart. The last stands for all later ones too.
  std::size_t ages() const { return ages_; }
  std::vector<Parameter*> parameters();
  Ages hazards(std::size_t state) const;
  /// Gives the parameters that were not given values with about this mean.
  void guess(double mean);
  /// The same for a restart. A family with no means given begins with one age: as an ordinary
  /// chain, which is quick to fit, and unlike a Poisson stay can move far from its start.
  void start_roughly(double mean);
  /// True if it has taken on more ages, because its tails were too coarse.
  bool grow(std::size_t longest_sequence);
  void estimate(std::size_t state, Ages counts, double pseudocount);
  double log_prior(double pseudocount) const;
  void save(Setting& block) const;

 private:
  enum class Family : std::uint8_t { table, poisson, negative_binomial };

  static Family family_of(const Setting& durations);
  double dispersion(std::size_t state) const;
  /// Whether, with so many ages, no state's tail misplaces more than that much probability.
  bool are_enough(std::size_t ages, double tolerance) const;
  /// The fewest such, from `least` to `most`.
  std::size_t ages_for(double tolerance, std::size_t least, std::size_t most) const;
  void report_coarse_tails() const;
  void estimate_table(std::size_t state, Ages counts, double pseudocount);
  void estimate_family(std::size_t state, const Ages& counts);

  States states_;
  Family family_;
  Parameter table_;
  Parameter means_;
  Parameter dispersions_;
  std::size_t ages_ = 0;
  std::optional<std::size_t> fixed_ages_;
};

}  // namespace baum::semi_markov
