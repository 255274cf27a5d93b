#pragma once

#include "baum/runtime/plugin.hpp"
#include "prior.hpp"

namespace baum::gaussian {

/// What every form of the covariance shares.
class Gaussian : public Emission, public KnownMoments, public Conjugate {
 public:
  static Declaration declaration();
  static std::unique_ptr<Gaussian> make(const Options& options, const Context& context);

  Gaussian(const Options& options, const Context& context);

  double mean(State state, std::size_t column) const final { return means_.values(state, column); }
  bool treats_states_alike() const final { return prior_.treats_states_alike(); }
  void keep(Snapshot& snapshot) final { snapshot.keep(prior_, log_factors_); }

 protected:
  /// Sets the floors and any means that were not given. Returns each column's variance.
  std::vector<double> adapt_means(std::span<const ColumnSummary> columns);

  Parameter means_;
  std::vector<double> floors_;  ///< Of each column's variance.
  Prior prior_;
  Matrix log_factors_;  ///< Of the densities, by state and column. Empty but for a posterior.
};

/// Whether the key `covariance` asks for matrices. Refuses the table that it does not ask for.
bool is_correlated(const Options& options);
/// `diagonal` and `spherical`.
std::unique_ptr<Gaussian> make_independent(const Options& options, const Context& context);
/// `full` and `tied`.
std::unique_ptr<Gaussian> make_correlated(const Options& options, const Context& context);

}  // namespace baum::gaussian
