#pragma once

#include "baum/runtime/plugin.hpp"
#include "covariance.hpp"

namespace baum::gaussian {

/// Normal responses whose means are linear in covariates and in the responses' own past.
///
/// A block has the responses, the covariates, the responses one step earlier, two steps earlier...
class Regression final : public Copyable<Regression, Emission>, public LinearResponse {
 public:
  static Declaration declaration();
  Regression(const Options& options, const Context& context);

  std::vector<ColumnSpec> columns(const Names& offered) const override;
  std::vector<Parameter*> parameters() override;
  std::size_t free_parameters() const override;
  void adapt(std::span<const ColumnSummary> columns) override;
  void refresh() override;
  void save(Setting& block) const override;
  void log_densities(const Block& observations, Tile out) const override;
  void sample(std::span<const State> states, Random& random, Tile out) const override;
  Matrix coefficients(State state) const override;
  Matrix noise_covariance(State state) const override { return covariances_[state]; }

  // For each state, the weighted products of the residuals, a 1 and the centred inputs, in a lower
  // triangle. Then the weight of the observations that were filled in.
  std::size_t statistics_size() const override { return states().size() * side() * side() + 1; }
  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override;
  void update(std::span<double> statistics, Update& update) override;

 private:
  std::size_t inputs() const { return covariates_.size() + lags_ * width_; }
  std::size_t side() const { return width_ + 1 + inputs(); }
  Tile products(std::span<double> statistics, State state) const {
    return as_tile(statistics.subspan(state * side() * side(), side() * side()), side());
  }
  void find_width();
  double& slope(State state, std::size_t response, std::size_t input);
  /// Room for the residuals, then a row of ones and the inputs less `centres`. `gaps` gets the
  /// observations that lack an input.
  Tile regressors(const Block& observations, std::span<const double> centres,
                  std::vector<std::size_t>& gaps) const;
  void fill_residuals(const Block& observations, const Matrix& coefficients, Tile all) const;
  /// Moves the intercepts and slopes, and leaves the symmetric `sums` as if taken about the new.
  void update_means(State state, Tile sums);
  void fill_unknown_past(State state, Tile column) const;

  Names covariates_;
  std::size_t lags_;
  bool is_full_;
  std::size_t width_ = 0;  ///< How many responses; 0 until something shows it.
  Parameter intercepts_;
  Parameter slopes_;
  Parameter lag_slopes_;
  Parameter noise_;
  std::vector<double> floors_;
  /// Of the inputs, so that their products keep their digits. Densities do without, since a saved
  /// model has none.
  std::vector<double> centres_;
  std::vector<Matrix> coefficients_;  ///< By state: a row per response, over 1 and the inputs.
  std::vector<Matrix> covariances_;
  std::vector<Factors> factors_;
};

}  // namespace baum::gaussian
