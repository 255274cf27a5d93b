#include "baum/algorithm/residuals.hpp"

#include <numeric>

#include "baum/base/special.hpp"
#include "baum/model/marginal.hpp"

namespace baum {
namespace {

/// Tails are not resolved below this, so residuals stay within about 7.
constexpr double least_tail = 1e-12;
constexpr std::size_t cells_at_once = 1 << 18;
constexpr std::size_t rivals = 511;

/// P(state at t | the observations before t, and that there is a step t): a row per step.
Matrix predicted_states(const Inference& inference, const Problem& problem) {
  const Transition& transition = problem.model.transition();
  const Dataset& data = problem.data;
  const std::size_t states = problem.model.states().size();
  require_memory(8.0 * static_cast<double>(data.steps() * states), "the residuals");
  Matrix table(data.steps(), states);
  std::vector<std::size_t> firsts = {0};
  const std::vector<double> start = transition.start_weights();
  for (const Sequence& sequence : data.sequences()) {
    fold_inner_states(transition, start, table.row(firsts.back()));
    firsts.push_back(firsts.back() + sequence.length);
  }
  const auto predict = [&](std::size_t sequence, std::size_t first, ConstTile piece) {
    Blocks covariates(data.covariates(), data[sequence]);
    Matrix now(piece.columns, 1);
    Matrix next(piece.columns, 1);
    for (std::size_t step = first + 1; step <= first + piece.rows && step < data[sequence].length;
         ++step) {
      std::ranges::copy(piece.row(step - 1 - first), now.flat().begin());
      transition.forward(now.tile(), covariates.at(step, 1), next.tile());
      const double total = sum(next.flat());
      for (double& weight : next.flat()) weight /= total;
      fold_inner_states(transition, next.flat(), table.row(firsts[sequence] + step));
    }
  };
  inference.marginals(problem, Marginals::filtered, predict);
  return table;
}

/// The forecast's probability below, at and above a value.
struct Place {
  double residual(double uniform) const {
    const double lower = below + uniform * at;
    const double upper = above + (1 - uniform) * at;
    if (std::isnan(lower + upper)) return lower + upper;
    const double size = normal_quantile(std::clamp(std::min(lower, upper), least_tail, 0.5));
    return lower < upper ? size : -size;
  }

  double below = 0;
  double at = 0;
  double above = 0;
};

/// Places the values of one column, in a block whose rows have their states' weights.
class Placer {
 public:
  Placer(const Emission& emission, std::span<const ColumnSpec> columns, std::size_t column,
         const Block& block, Random& random)
      : emission_(emission), columns_(columns), column_(column), block_(block), random_(random) {
    for (std::size_t row = 0; row < block.size(); ++row) {
      if (!std::isnan(value(row))) distinct_.push_back(value(row));
    }
    std::ranges::sort(distinct_);
    distinct_.erase(std::unique(distinct_.begin(), distinct_.end()), distinct_.end());
    if (!distinct_.empty())
      tails_ = tails_of(emission, columns, column, distinct_).value_or(Tails());
    can_draw_ = tails_.at.empty() && !typical_values(emission, columns, column, 1).empty();
    const auto* const linear = dynamic_cast<const LinearResponse*>(&emission);
    for (State state = 0; linear != nullptr && state < std::ssize(emission.states()); ++state)
      responses_.emplace_back(linear->coefficients(state), linear->noise_covariance(state));
  }

  /// NaN if there is none.
  double residual(std::size_t row, std::span<const double> weights) {
    const double uniform = random_.uniform();
    bool is_known = !std::isnan(value(row));
    for (std::size_t column = 0; column < columns_.size(); ++column)
      is_known &= !columns_[column].is_input || !std::isnan(block_.value(column, row));
    if (!is_known) return std::nan("");
    return (!tails_.at.empty()    ? by_tails(row, weights)
            : !responses_.empty() ? by_normal_noise(row, weights)
                                  : by_rank(row, weights))
        .residual(uniform);
  }

 private:
  double value(std::size_t row) const {
    const double period = columns_[column_].period;
    const double own = block_.value(column_, row);
    return period > 0 ? std::remainder(own, period) : own;
  }

  Place by_tails(std::size_t row, std::span<const double> weights) const {
    const std::size_t index = std::ranges::lower_bound(distinct_, value(row)) - distinct_.begin();
    Place place;
    for (std::size_t state = 0; state < weights.size(); ++state) {
      place.below += weights[state] * tails_.below(state, index);
      place.at += weights[state] * tails_.at(state, index);
      place.above += weights[state] * tails_.above(state, index);
    }
    return place;
  }

  Place by_normal_noise(std::size_t row, std::span<const double> weights) const {
    const std::size_t own =
        std::ranges::count(columns_.first(column_), false, &ColumnSpec::is_input);
    Place place;
    for (std::size_t state = 0; const auto& [coefficients, covariance] : responses_) {
      double gap = value(row) - coefficients(own, 0);
      for (std::size_t column = 0; column < columns_.size(); ++column) {
        if (columns_[column].is_input)
          gap -= coefficients(own, 1 + column) * block_.value(column, row);
      }
      const double deviations = gap / std::sqrt(covariance(own, own));
      place.below += weights[state] * normal_below(deviations);
      place.above += weights[state++] * normal_below(-deviations);
    }
    return place;
  }

  /// Its rank among draws from the forecast is as uniform as its exact place, only coarser.
  Place by_rank(std::size_t row, std::span<const double> weights) {
    std::vector<double> totals(weights.size());
    std::partial_sum(weights.begin(), weights.end(), totals.begin());
    if (!can_draw_ || !(totals.back() > 0)) return {std::nan("")};
    std::vector<State> states(rivals);
    for (State& state : states) state = static_cast<State>(random_.pick(totals));
    Matrix drawn(columns_.size(), rivals);
    for (std::size_t column = 0; column < columns_.size(); ++column)
      std::ranges::fill(drawn.row(column), block_.value(column, row));
    emission_.sample(states, random_, drawn.tile());
    constexpr double share = 1.0 / (rivals + 1);
    Place place{.at = share};
    for (const double own = value(row); const double rival : drawn.row(column_))
      (rival < own ? place.below : rival > own ? place.above : place.at) += share;
    return place;
  }

  const Emission& emission_;
  std::span<const ColumnSpec> columns_;
  std::size_t column_;
  const Block& block_;
  Random& random_;
  std::vector<double> distinct_;
  Tails tails_;  ///< Empty if the densities do not give them.
  bool can_draw_ = false;
  std::vector<std::pair<Matrix, Matrix>> responses_;  ///< Coefficients and covariance, by state.
};

}  // namespace

Matrix pseudo_residuals(const Inference& inference, const Problem& problem, const Random& random,
                        std::size_t most_columns) {
  const Dataset& data = problem.data;
  const Emission& emission = problem.model.emission();
  const std::vector<ColumnSpec> specs = specs_of(data.observations());
  std::vector<std::size_t> produced;
  for (std::size_t column = 0; column < specs.size() && produced.size() < most_columns; ++column) {
    if (!specs[column].is_input) produced.push_back(column);
  }
  Matrix residuals(data.steps(), produced.size(), std::nan(""));
  // An open vocabulary has no order to place a word in.
  if (data.size() == 0 || std::ranges::any_of(specs, &ColumnSpec::is_open)) return residuals;

  const Matrix weights = predicted_states(inference, problem);
  std::vector<Column> rows;
  for (const Sequence& sequence : data.sequences())
    append_rows(data.observations(), sequence, rows);
  const std::size_t chunk = std::max<std::size_t>(cells_at_once / weights.columns() / 8, 256);
  problem.executor.for_each((data.steps() - 1) / chunk + 1, [&](std::size_t task) {
    const std::size_t first = task * chunk;
    Blocks blocks(rows, {first, std::min(chunk, data.steps() - first)});
    const Block block = blocks.all();
    for (std::size_t index = 0; index < produced.size(); ++index) {
      Random own = random.child(data[0].id).child(task).child(index);
      Placer placer(emission, specs, produced[index], block, own);
      for (std::size_t row = 0; row < block.size(); ++row)
        residuals(first + row, index) = placer.residual(row, weights.row(first + row));
    }
  });
  return residuals;
}

}  // namespace baum
