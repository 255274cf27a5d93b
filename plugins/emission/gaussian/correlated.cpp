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
    prior_.adapt(columns, width(), false, means_);
    Names names;
    for (const ColumnSummary& column : columns) names.push_back(column.spec.name);
    covariances_.name_column = [names](std::size_t cell) {
      return cat(names[cell / names.size()], ',', names[cell % names.size()]);
    };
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
      const double log_factor = log_factors_.empty() ? 0 : log_factors_(state, 0);
      gaussian::log_densities(factors(state).whitener.tile(),
                              factors(state).log_constant + log_factor, centred, &out(state, 0));
      for (const Gap& gap : gaps) {
        gap.log_densities(covariance(state), centred, &out(state, 0));
        for (const std::size_t n : gap.observations())
          out(state, n) += gap.is_whole() ? 0 : log_factor;
      }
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
    log_factors_ = update.posterior ? Matrix(states().size(), 1) : Matrix();
    if (prior_.holds_in(update)) return update_with_prior(statistics, update);
    Scatter scatter(width());
    for (State state = 0; state < std::ssize(states()); ++state) {
      const Tile sums = products(statistics, state);
      if (sums(width(), width()) < negligible_weight) {
        update.empty.insert(state);
      } else {
        scatter.add(sums, means_.values.row(state), means_.frozen);
      }
      if (is_tied_ && state + 1 < std::ssize(states())) continue;
      if (!covariances_.frozen && scatter.weight > 0) update_covariance(state, scatter, update);
      scatter = Scatter(width());
    }
  }

  double log_prior() const override {
    double total = 0;
    for (State state = 0; state < std::ssize(states()) && prior_.is_given(); ++state) {
      total += prior_.of_mean(means_, state, 0, factors(state));
      if (!covariances_.frozen && state < std::ssize(factors_))
        total += prior_.of_covariance(0, factors(state));
    }
    return total;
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

  void update_with_prior(std::span<double> statistics, Update& update) {
    if (update.posterior && update.posterior->use == Posterior::Use::draw &&
        statistics.back() > 0) {
      settings().refuse(
          "a covariance matrix cannot be drawn from rows that lack only some of their values; use "
          "the trainer variational, or covariance: diagonal");
    }
    if (Prior::relaxes_in(update)) prior_.relax(means_, covariances_.frozen, factors_);
    std::vector<Prior::Member> members;
    for (State state = 0; state < std::ssize(states()); ++state) {
      members.push_back({state, 0, products(statistics, state)});
      if (is_tied_ && state + 1 < std::ssize(states())) continue;
      const std::span<double> shared = covariances_.values.row(state);
      prior_.update(members, as_tile(shared, width()),
                    {means_, covariances_.frozen, floors_, log_factors_}, update);
      members.pop_back();
      for (const Prior::Member& member : members)
        std::ranges::copy(shared, covariances_.values.row(member.state).begin());
    }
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
