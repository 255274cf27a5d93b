#pragma once

#include "baum/data/column.hpp"
#include "baum/model/priors.hpp"
#include "covariance.hpp"

namespace baum::gaussian {

/// The conjugate prior: a covariance is inverse Wishart, and given that a mean is normal.
///
/// It serves every form of the covariance. A single variance is a matrix of one row.
class Prior {
 public:
  /// A state's columns from `column` on, under one covariance that others may share.
  struct Member {
    State state;
    std::size_t column;
    Tile sums;  ///< As `Scatter::add` takes them.
  };
  /// What an update reads and changes beside that covariance.
  struct Tables {
    Parameter& means;
    bool is_spread_frozen;
    std::span<const double> floors;  ///< From the first member's column on.
    Matrix& log_factors;             ///< Of each member's density, by state and column.
  };

  static Option option();
  Prior(const Setting& typed, const States& states);

  bool is_given() const { return is_given_; }
  bool holds_in(const Update& update) const { return is_given_ || update.posterior; }
  bool treats_states_alike() const { return !means_.is_by_state(); }

  /// Fills in what was left out. A covariance has `side` rows; `is_spherical` columns share one.
  void adapt(std::span<const ColumnSummary> columns, std::size_t side, bool is_spherical,
             Parameter& means);

  /// Before a variational update: lowers the defaults to where they raise the bound, so that they
  /// never swamp a narrow state. `factors` are by state, or by state and column, or one for all.
  void relax(const Parameter& means, bool is_spread_frozen, std::span<const Factors> factors);

  void keep(Snapshot& snapshot) { snapshot.keep(variances_, weight_); }

  static bool relaxes_in(const Update& update) {
    return update.posterior && update.posterior->use != Posterior::Use::draw;
  }

  void update(std::span<const Member> members, Tile covariance, const Tables& tables,
              Update& update) const;

  /// The log prior, less a constant, of a mean and of a covariance.
  double of_mean(const Parameter& means, State state, std::size_t column,
                 const Factors& covariance) const;
  double of_covariance(std::size_t column, const Factors& covariance) const;

 private:
  /// Makes `covariance` that of the posterior's use, and returns the log factor of its densities.
  double use_wishart(Matrix scale, double count, std::size_t column, Tile covariance,
                     Posterior& posterior) const;
  /// The trace of the inverse of a covariance, times the prior's variances.
  double trace(std::size_t column, const Factors& covariance) const;

  bool is_given_;
  Options keys_;
  PriorTable means_;
  std::vector<double> variances_;
  std::vector<std::pair<double, double>> bounds_;  ///< On each of those, if it is a default.
  double weight_ = 0;
  double degrees_ = 0;
};

}  // namespace baum::gaussian
