// A covariance matrix for each state, or one between them.

#include "densities.hpp"
#include "gaps.hpp"
#include "gaussian.hpp"
#include "matrices.hpp"
#include "scatter.hpp"

namespace baum::gaussian {
namespace {

class Correlated final : public Copyable<Correlated, Gaussian> {
 public:
  Correlated(const Options& options, const Context& context)
      : Copyable(options, context),
        is_tied_(options["covariance"].as_text() == "tied"),
        covariances_(read_matrices(options["covariances"], states(), is_tied_)) {
    if (means_.given && covariances_.given && means_.values.columns() != side_of(covariances_)) {
      options["covariances"].refuse(cat("the means have ", count_of(width(), "column"),
                                        ", and a covariance matrix ", side_of(covariances_)));
    }
  }

  std::vector<ColumnSpec> columns(const Names& offered) const override {
    return offered_columns(offered, ColumnKind::real, width());
  }

  std::vector<Parameter*> parameters() override { return {&means_, &covariances_}; }

  std::size_t free_parameters() const override {
    const std::size_t matrices = covariances_.frozen ? 0 : is_tied_ ? 1 : states().size();
    return means_.free_count() + matrices * width() * (width() + 1) / 2;
  }

  void adapt(std::span<const ColumnSummary> columns) override {
    const std::vector<double> variances = adapt_means(columns);
    require_memory(
        64.0 * static_cast<double>(states().size()) * static_cast<double>(width() * width()),
        "the covariance matrices");
    Matrix diagonal(width(), width());
    for (std::size_t column = 0; column < width(); ++column)
      diagonal(column, column) = variances[column];
    covariances_.default_to(diagonal.flat(), states());
  }

  void refresh() override {
    factors_.clear();
    for (std::size_t state = 0; state < (is_tied_ ? 1 : states().size()); ++state)
      factors_.push_back(factors_of(covariance(state)));
  }

  void log_densities(const Block& observations, Tile out) const override {
    const std::vector<Gap> gaps = Gap::find_all(observations);
    const Tile centred = scratch(width(), observations.size());
    for (std::size_t state = 0; state < out.rows; ++state) {
      centre(observations, means_.values.row(state), centred);
      gaussian::log_densities(factors(state).whitener.tile(), factors(state).log_constant, centred,
                              &out(state, 0));
      for (const Gap& gap : gaps) gap.log_densities(covariance(state), centred, &out(state, 0));
    }
  }

  // For each state, the weighted products of the centred columns and a last column of ones, in a
  // lower triangle. Then the weight of the observations that were filled in.
  std::size_t statistics_size() const override { return states().size() * products_size() + 1; }

  void accumulate(const Block& observations, ConstTile weights,
                  std::span<double> statistics) const override {
    const std::vector<Gap> gaps = Gap::find_all(observations);
    const Tile centred = scratch(width() + 1, observations.size());
    centred.band(width(), 1).fill(1);
    for (std::size_t state = 0; state < weights.rows; ++state) {
      const Tile sums = products(statistics, state);
      centre(observations, means_.values.row(state), centred);
      for (const Gap& gap : gaps) {
        if (!gap.is_whole()) gap.fill(covariance(state), centred, &weights(state, 0), sums);
        for (const std::size_t n : gap.observations()) {
          gap.is_whole() ? centred.slice(n, 1).fill(0)
                         : void(statistics.back() += weights(state, n));
        }
      }
      add_products(centred, &weights(state, 0), sums);
    }
  }

  void update(std::span<double> statistics, Update& update) override {
    update.is_gradual |= statistics.back() > 0;
    Scatter scatter(width());
    for (State state = 0; state < std::ssize(states()); ++state) {
      const Tile sums = products(statistics, state);
      if (sums(width(), width()) < negligible_weight) {
        update.empty.insert(state);
      } else {
        update_mean(means_.values.row(state), sums, scatter);
      }
      if (is_tied_ && state + 1 < std::ssize(states())) continue;
      if (!covariances_.frozen && scatter.weight > 0) update_covariance(state, scatter, update);
      scatter = Scatter(width());
    }
  }

  void sample(std::span<const State> states, Random& random, Tile out) const override {
    for (std::size_t n = 0; n < states.size(); ++n) {
      for (std::size_t column = 0; column < width(); ++column)
        out(column, n) = mean(states[n], column);
      add_noise(factors(states[n]), random, out.slice(n, 1));
    }
  }

  double variance(State state, std::size_t column) const override {
    return covariance(state)(column, column);
  }

  void save(Setting& block) const override {
    block.set(means_.name, means_.save());
    block.set(covariances_.name, save_matrices(covariances_, is_tied_));
  }

 private:
  static Tile scratch(std::size_t rows, std::size_t columns) {
    thread_local Scratch<double> memory;
    return memory.tile(rows, columns);
  }

  std::size_t width() const {
    return means_.values.empty() ? side_of(covariances_) : means_.values.columns();
  }
  std::size_t products_size() const { return (width() + 1) * (width() + 1); }
  Tile products(std::span<double> statistics, std::size_t state) const {
    return as_tile(statistics.subspan(state * products_size(), products_size()), width() + 1);
  }
  ConstTile covariance(std::size_t state) const {
    return as_tile(covariances_.values.row(state), width());
  }
  const Factors& factors(std::size_t state) const { return factors_[is_tied_ ? 0 : state]; }

  void update_mean(std::span<double> means, Tile sums, Scatter& scatter) const {
    const std::span<double> firsts = sums.row(width());
    const double weight = firsts.back();
    std::vector<double> shifts(width());
    for (std::size_t row = 0; row < width() && !means_.frozen; ++row) {
      const double moved = means[row] + firsts[row] / weight;
      shifts[row] = moved - means[row];  // as rounded, which is what the sums must move by
      means[row] = moved;
    }
    scatter.weight += weight;
    for (std::size_t row = 0; row < width(); ++row) {
      scatter.squares_before[row] += sums(row, row);
      for (std::size_t column = 0; column <= row; ++column) {
        sums(row, column) -=
            shifts[row] * (firsts[column] - shifts[column] * weight) + shifts[column] * firsts[row];
        scatter.products(column, row) = scatter.products(row, column) += sums(row, column);
      }
    }
    for (std::size_t row = 0; row < width(); ++row) firsts[row] -= shifts[row] * weight;
  }

  void update_covariance(State state, const Scatter& scatter, Update& update) {
    const std::optional<Matrix> best = scatter.estimate(factors(state), floors_, state, update);
    for (State own = is_tied_ ? 0 : state; best && own <= state; ++own)
      std::ranges::copy(best->flat(), covariances_.values.row(own).begin());
  }

  bool is_tied_;
  Parameter covariances_;
  std::vector<Factors> factors_;
};

}  // namespace

std::unique_ptr<Gaussian> make_correlated(const Options& options, const Context& context) {
  return std::make_unique<Correlated>(options, context);
}

}  // namespace baum::gaussian
