#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "baum/base/component.hpp"
#include "baum/base/random.hpp"
#include "baum/base/snapshot.hpp"
#include "baum/model/states.hpp"

namespace baum {

/// What a Bayesian trainer wants of the parameters' posterior, given the statistics.
struct Posterior {
  enum class Use {
    centre,   ///< What EM would give under the same prior.
    weights,  ///< Each probability and density becomes exp(its expected logarithm).
    draw,     ///< The statistics need not follow the parameters.
  };

  /// A positive parameter, and the logarithm to go with it. They differ for `Use::weights`.
  struct Rate {
    double value;
    double logarithm;
  };
  /// From a gamma prior, and what the data adds to its shape and its rate.
  Rate gamma(double shape, double rate, double added_shape, double added_rate);
  /// From a Dirichlet prior, which rules out the outcomes where it is 0.
  void dirichlet(std::span<const double> counts, std::span<const double> prior,
                 std::span<double> shares);

  Use use = Use::centre;
  Random* random = nullptr;  ///< For `Use::draw`.
  double divergence = 0;     ///< For `Use::weights`, each part adds KL(posterior, prior) here.
};

/// Passed to each `update`: what the trainer asks for, and what the update reports back.
struct Update {
  double default_pseudocount = 0;  ///< For parts whose own `pseudocount` is unset.
  /// Smaller counts are raised to this, so that data yet to come is not ruled out.
  double least_count = 0;
  std::optional<Posterior> posterior;  ///< Set only for parts that are Conjugate.

  std::set<State> empty;       ///< States with no data, which kept their values.
  std::vector<State> floored;  ///< A state for each value that a floor held up.
  bool unfinished = false;     ///< Another pass with the same weights would improve the estimate.
  bool is_gradual = false;     ///< The same, but by less each time, and never to an exact end.
  bool may_fall = false;       ///< It was smoothed in a way that no objective accounts for.

  /// What it reports back.
  void keep(Snapshot& snapshot) { snapshot.keep(empty, floored, unfinished, is_gradual, may_fall); }
};

/// The `least_count` of an update that has not seen all the data.
inline constexpr double unseen_count = 1e-10;

/// An optional ability of an emission or a transition: its `update` honours `Update::posterior`.
class Conjugate {
 public:
  virtual ~Conjugate();
  /// Throws InputError if, as configured, it has no proper conjugate prior for `user`.
  virtual void check_prior(const Component& /*user*/) const {}
};

/// Refuses `user` unless the part is Conjugate, with a proper prior.
void require_conjugate(const Component& part, const Component& user);

/// Sets `shares` in proportion to `counts` plus `prior`, or as the update's posterior asks. With
/// nothing to go by, it leaves them alone and gives false.
bool estimate_shares(std::span<const double> counts, std::span<const double> prior, Update& update,
                     std::span<double> shares);

}  // namespace baum
