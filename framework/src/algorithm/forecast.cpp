#include "baum/algorithm/forecast.hpp"

#include <numeric>

#include "algorithm/linear_forecast.hpp"
#include "baum/algorithm/future.hpp"
#include "baum/model/marginal.hpp"

namespace baum {
namespace {

/// If a sequence is less likely than this to go on, states too unlikely for the filter to report
/// may decide the forecast, which is then made in logarithms.
constexpr double least_trusted_survival = 1e-40;

/// The inner state's distribution past the end of one sequence.
class Ahead {
 public:
  Ahead(const Inference& inference, const Problem& problem, std::size_t sequence,
        std::span<const double> last)
      : inference_(inference),
        problem_(problem),
        sequence_(sequence),
        now_(last.begin(), last.end()),
        next_(last.size(), 1) {}

  std::span<const double> advance(std::size_t horizon, Future& future) {
    problem_.model.transition().forward(as_tile(std::span(now_), now_.size()),
                                        future.covariates(horizon - 1), next_.tile());
    const double total = sum(next_.flat());
    std::ranges::transform(next_.flat(), now_.begin(), [&](double p) { return p / total; });
    survival_ *= total;
    if (!(survival_ >= least_trusted_survival)) advance_in_logs(horizon, future);
    return now_;
  }

 private:
  void advance_in_logs(std::size_t horizon, Future& future) {
    if (logs_.empty()) {
      const Matrix forward = inference_.trellis(problem_, sequence_).forward;
      logs_.assign(forward.row(forward.rows() - 1).begin(), forward.flat().end());
    }
    std::vector<Edge> edges;
    for (; logs_horizon_ < horizon; ++logs_horizon_) {
      std::vector<double> next(logs_.size(), log_zero);
      for (State from = 0; from < std::ssize(logs_); ++from, edges.clear()) {
        problem_.model.transition().successors(from, future.covariates(logs_horizon_), edges);
        for (const Edge& edge : edges)
          next[edge.to] = log_add(next[edge.to], logs_[from] + std::log(edge.weight));
      }
      logs_ = std::move(next);
    }
    const double log_total = std::accumulate(logs_.begin(), logs_.end(), log_zero, log_add);
    if (log_total == log_zero) {
      throw InputError(problem_.data.position(sequence_),
                       cat("sequence ", quote(problem_.data.name(sequence_)),
                           " must end before horizon ", horizon));
    }
    std::ranges::transform(logs_, now_.begin(),
                           [&](double value) { return std::exp(value - log_total); });
  }

  const Inference& inference_;
  const Problem& problem_;
  std::size_t sequence_;
  std::vector<double> now_;
  Matrix next_;
  double survival_ = 1;
  std::vector<double> logs_;
  std::size_t logs_horizon_ = 0;
};

/// By state, the probability of each symbol of each symbolic column: its density with the rest
/// missing.
Matrix symbol_probabilities(const Emission& emission, std::span<const Column> columns) {
  std::vector<Matrix> tables;
  std::size_t width = 0;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (!columns[column].is_symbolic() || columns[column].spec.is_input) continue;
    std::vector<double> symbols(columns[column].spec.symbols->size());
    std::ranges::iota(symbols, 0);
    tables.push_back(marginal_densities(emission, specs_of(columns), column, symbols));
    width += symbols.size();
  }
  Matrix all(emission.states().size(), width);
  for (std::size_t state = 0; state < all.rows(); ++state) {
    auto next = all.row(state).begin();
    for (const Matrix& table : tables) next = std::ranges::copy(table.row(state), next).out;
  }
  return all;
}

void mix_moments(const KnownMoments& moments, std::size_t column, std::span<const double> states,
                 double& mean, double& deviation) {
  mean = 0;
  for (State state = 0; state < std::ssize(states); ++state)
    mean += states[state] * moments.mean(state, column);
  double variance = 0;
  for (State state = 0; state < std::ssize(states); ++state) {
    const double gap = moments.mean(state, column) - mean;
    if (states[state] > 0)
      variance += states[state] * (moments.variance(state, column) + gap * gap);
  }
  deviation = std::sqrt(variance);
}

}  // namespace

bool forecasts_mean(const Emission& emission, std::span<const Column> columns, std::size_t column) {
  if (columns[column].is_symbolic() || columns[column].spec.is_input) return false;
  if (dynamic_cast<const LinearResponse*>(&emission) != nullptr) return true;
  const auto* const moments = dynamic_cast<const KnownMoments*>(&emission);
  return moments != nullptr && !std::isnan(moments->mean(0, column));
}

void forecast(const Inference& inference, const Problem& problem, std::size_t steps,
              const std::function<void(const Outlook&)>& sink, const Dataset* covariates) {
  const Model& model = problem.model;
  const Dataset& data = problem.data;
  Future future(model, covariates);
  Matrix last(data.size(), model.transition().inner_size());
  inference.marginals(problem, Marginals::filtered,
                      [&](std::size_t sequence, std::size_t first, ConstTile piece) {
                        if (first + piece.rows < data[sequence].length) return;
                        std::ranges::copy(piece.row(piece.rows - 1), last.row(sequence).begin());
                      });

  const std::span<const Column> columns = data.observations();
  const Matrix by_state = symbol_probabilities(model.emission(), columns);
  const auto* const moments = dynamic_cast<const KnownMoments*>(&model.emission());
  const std::vector<double> unknown(data.observed_names().size(), std::nan(""));
  Outlook outlook{0,
                  0,
                  std::vector<double>(model.states().size()),
                  std::vector<double>(by_state.columns()),
                  unknown,
                  unknown};
  for (; outlook.sequence < data.size(); ++outlook.sequence) {
    future.open(data.name(outlook.sequence), steps);
    Ahead ahead(inference, problem, outlook.sequence, last.row(outlook.sequence));
    std::optional<LinearForecast> linear;
    if (dynamic_cast<const LinearResponse*>(&model.emission()) != nullptr)
      linear.emplace(problem, outlook.sequence, last.row(outlook.sequence));
    for (outlook.horizon = 1; outlook.horizon <= steps; ++outlook.horizon) {
      fold_inner_states(model.transition(), ahead.advance(outlook.horizon, future), outlook.states);
      multiply(as_tile(std::span(outlook.states), 1), by_state.tile(),
               as_tile(std::span(outlook.symbols), 1));
      for (std::size_t column = 0, index = 0; column < columns.size() && moments != nullptr;
           ++column) {
        if (columns[column].spec.is_input) continue;
        mix_moments(*moments, column, outlook.states, outlook.means[index],
                    outlook.deviations[index]);
        ++index;
      }
      if (linear)
        linear->advance(future.inputs(outlook.horizon - 1), future.covariates(outlook.horizon - 1),
                        outlook);
      sink(outlook);
    }
  }
}

}  // namespace baum
