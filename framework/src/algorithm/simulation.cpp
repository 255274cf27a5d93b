#include "baum/algorithm/simulation.hpp"

#include <cmath>
#include <numeric>

#include "baum/base/log.hpp"

namespace baum {
namespace {

constexpr std::size_t sampled_steps = 1 << 15;
constexpr State ended = -1;
/// If a sequence is less likely than this to go on, states too unlikely for the filter to report
/// may decide the forecast, which is then made in logarithms.
constexpr double least_trusted_survival = 1e-40;

std::vector<double> advance_logs(const Transition& transition, const std::vector<double>& logs) {
  std::vector<double> next(logs.size(), log_zero);
  std::vector<Edge> edges;
  for (State from = 0; from < std::ssize(logs); ++from) {
    edges.clear();
    transition.successors(from, {}, edges);
    for (const Edge& edge : edges)
      next[edge.to] = log_add(next[edge.to], logs[from] + std::log(edge.weight));
  }
  return next;
}

void refuse_covariates(const Model& model, const std::string& task) {
  if (!model.transition().covariates().empty()) {
    throw InputError(cat("cannot ", task, " with the transition ", model.transition().type(),
                         ": it needs covariates for steps that have no data"));
  }
}

/// Draws the inner chain.
class Walker {
 public:
  explicit Walker(const Transition& transition)
      : transition_(transition),
        start_(transition.start_weights()),
        end_(transition.end_weights()),
        choices_(transition.inner_size()) {
    std::partial_sum(start_.begin(), start_.end(), start_.begin());
  }

  State first(Random& random) const { return static_cast<State>(random.pick(start_)); }

  State next(State from, Random& random) {
    Choices& choices = choices_[from];
    if (choices.edges.empty()) {
      transition_.successors(from, {}, choices.edges);
      if (transition_.can_end()) choices.edges.push_back({ended, end_[from]});
      if (choices.edges.empty()) choices.edges.push_back({ended, 1});
      for (const Edge& edge : choices.edges) {
        choices.totals.push_back(edge.weight +
                                 (choices.totals.empty() ? 0 : choices.totals.back()));
      }
    }
    return choices.edges[random.pick(choices.totals)].to;
  }

 private:
  struct Choices {
    std::vector<Edge> edges;
    std::vector<double> totals;
  };

  const Transition& transition_;
  std::vector<double> start_;
  std::vector<double> end_;
  std::vector<Choices> choices_;
};

}  // namespace

void sample(const Model& model, std::size_t sequences, std::size_t length, Random& random,
            const std::function<void(const Sampled&)>& sink) {
  model.require_complete();
  refuse_covariates(model, "sample");
  const std::size_t width = model.emission().columns({}).size();
  Progress progress("sampling", static_cast<double>(sequences) * static_cast<double>(length));
  Sampled piece;
  const auto emit = [&] {
    piece.observations = Matrix(width, piece.states.size());
    model.emission().sample(piece.states, random, piece.observations.tile());
    sink(piece);
    progress.advance(static_cast<double>(piece.states.size()));
    piece = {};
  };
  Walker walker(model.transition());
  for (std::size_t sequence = 0; sequence < sequences; ++sequence) {
    State state = walker.first(random);
    for (std::size_t step = 0; step < length && state != ended; ++step) {
      piece.states.push_back(model.transition().outer(state));
      piece.steps.push_back(step);
      if (piece.states.size() == sampled_steps) emit();
      state = walker.next(state, random);
    }
  }
  if (!piece.states.empty()) emit();
}

void forecast_states(
    const Inference& inference, const Problem& problem, std::size_t steps,
    const std::function<void(std::size_t, std::size_t, std::span<const double>)>& sink) {
  refuse_covariates(problem.model, "forecast");
  const Transition& transition = problem.model.transition();
  const Dataset& data = problem.data;
  Matrix last(data.size(), transition.inner_size());
  inference.marginals(problem, Marginals::filtered,
                      [&](std::size_t sequence, std::size_t first, ConstTile piece) {
                        if (first + piece.rows < data[sequence].length) return;
                        std::ranges::copy(piece.row(piece.rows - 1), last.row(sequence).begin());
                      });

  Matrix next(last.columns(), 1);
  std::vector<double> states(problem.model.states().size());
  for (std::size_t sequence = 0; sequence < data.size(); ++sequence) {
    const std::span<double> now = last.row(sequence);
    double survival = 1;
    std::vector<double> logs;
    std::size_t logs_horizon = 0;
    for (std::size_t horizon = 1; horizon <= steps; ++horizon) {
      transition.forward(as_tile(now, now.size()), {}, next.tile());
      const double total = sum(next.flat());
      std::ranges::transform(next.flat(), now.begin(), [&](double p) { return p / total; });
      survival *= total;
      if (survival < least_trusted_survival) {
        if (logs.empty()) {
          const Matrix forward = inference.trellis(problem, sequence).forward;
          logs.assign(forward.row(forward.rows() - 1).begin(), forward.flat().end());
        }
        for (; logs_horizon < horizon; ++logs_horizon) logs = advance_logs(transition, logs);
        const double log_total = std::accumulate(logs.begin(), logs.end(), log_zero, log_add);
        if (log_total == log_zero) {
          throw InputError(data.position(sequence), cat("sequence ", quote(data.name(sequence)),
                                                        " must end before horizon ", horizon));
        }
        std::ranges::transform(logs, now.begin(),
                               [&](double value) { return std::exp(value - log_total); });
      }
      fold_inner_states(transition, now, states);
      sink(sequence, horizon, states);
    }
  }
}

Prediction::Prediction(const Emission& emission, std::span<const Column> columns) {
  const std::size_t states = emission.states().size();
  if (columns.size() == 1 && columns[0].is_symbolic()) {
    Column every{columns[0].spec};
    for (const std::string& symbol : every.spec.symbols->names()) {
      every.symbols.push_back(static_cast<Symbol>(names_.size()));
      names_.push_back(cat("p(", symbol, ')'));
    }
    expectations_ = Matrix(states, every.size());
    emission.log_densities(Blocks({&every, 1}, {0, every.size()}).all(), expectations_.tile());
    for (double& value : expectations_.flat()) value = std::exp(value);
  } else if (const auto* moments = dynamic_cast<const KnownMoments*>(&emission)) {
    expectations_ = variances_ = Matrix(states, columns.size());
    for (std::size_t column = 0; column < columns.size(); ++column) {
      names_.push_back(cat("mean(", columns[column].spec.name, ')'));
      names_.push_back(cat("sd(", columns[column].spec.name, ')'));
      for (std::size_t state = 0; state < states; ++state) {
        expectations_(state, column) = moments->mean(static_cast<State>(state), column);
        variances_(state, column) = moments->variance(static_cast<State>(state), column);
      }
    }
  }
}

std::vector<double> Prediction::operator()(std::span<const double> states) const {
  std::vector<double> values;
  for (std::size_t column = 0; column < expectations_.columns(); ++column) {
    double mean = 0;
    for (std::size_t state = 0; state < states.size(); ++state) {
      mean += states[state] * expectations_(state, column);
    }
    values.push_back(mean);
    if (variances_.empty()) continue;
    double variance = 0;
    for (std::size_t state = 0; state < states.size(); ++state) {
      const double gap = expectations_(state, column) - mean;
      if (states[state] > 0) variance += states[state] * (variances_(state, column) + gap * gap);
    }
    values.push_back(std::sqrt(variance));
  }
  return values;
}

}  // namespace baum
