// The forward-backward algorithm as a textbook has it, in logarithms, one sequence at a time.
// Nothing here can underflow. It is the reference for `scaled`.

#include <cmath>
#include <numeric>

#include "baum/algorithm/sequence_view.hpp"
#include "baum/runtime/plugin.hpp"

namespace baum {
namespace {

double log_sum(std::span<const double> logs) {
  return std::accumulate(logs.begin(), logs.end(), log_zero, log_add);
}

/// Makes the logarithms those of a distribution, and returns the logarithm of their former total.
double normalise(std::span<double> logs) {
  const double top = *std::ranges::max_element(logs);
  if (top == log_zero) return top;
  for (double& value : logs) value -= top;
  const double total = log_sum(logs);
  for (double& value : logs) value -= total;
  return top + total;
}

/// Logarithms by step and state. Each row is kept normalised, with its total set aside, so that
/// precision does not fall as the sequence grows.
struct Scores {
  Matrix rows;
  std::vector<double> offsets;

  Matrix whole() const {
    Matrix result = rows;
    for (std::size_t step = 0; step < rows.rows(); ++step) {
      for (double& value : result.row(step)) value += offsets[step];
    }
    return result;
  }
};

class Recursions {
 public:
  Recursions(const Problem& problem, std::size_t sequence)
      : problem_(problem),
        sequence_(sequence),
        view_(problem, sequence),
        evidence_{view_.log_evidence()} {
    for (std::size_t step = 0; step < steps(); ++step) {
      evidence_.offsets.push_back(normalise(evidence_.rows.row(step)));
    }
    run_forward();
  }

  double log_likelihood() const {
    double ending = log_zero;
    for (std::size_t state = 0; state < states(); ++state) {
      ending = log_add(
          ending, forward_.rows(steps() - 1, state) + view_.log_end(static_cast<State>(state)));
    }
    return forward_.offsets.back() + ending;
  }

  Matrix filtered() const {
    require_possible_steps();
    return probabilities(forward_.rows);
  }

  Matrix smoothed() {
    run_backward();
    Matrix joint = forward_.rows;
    std::ranges::transform(joint.flat(), backward_.rows.flat(), joint.flat().begin(), std::plus());
    return probabilities(std::move(joint));
  }

  Trellis trellis() {
    run_backward();
    return {forward_.whole(), backward_.whole()};
  }

  void add_expectations(Statistics& statistics) {
    const Matrix marginals = smoothed();
    const TransitionCounts counts = statistics.transition();
    for (std::size_t state = 0; state < states(); ++state) {
      counts.start[state] += marginals(0, state);
      counts.end[state] += marginals(steps() - 1, state);
    }
    std::vector<double> pairs;
    for (std::size_t step = 1; step < steps(); ++step) {
      pairs.clear();
      for_each_move(step, [&](State from, const LogEdge& edge) {
        pairs.push_back(forward_.rows(step - 1, from) + ahead(edge, step));
      });
      normalise(pairs);
      auto pair = pairs.begin();
      for_each_move(step, [&](State from, const LogEdge& edge) {
        problem_.model.transition().count(from, edge.to, std::exp(*pair++),
                                          view_.lanes().covariates(step), counts.moves);
      });
    }
    view_.lanes().accumulate(0, transposed(marginals.tile()).tile(), statistics);
    statistics.log_likelihood() += log_likelihood();
  }

 private:
  std::size_t steps() const { return view_.steps(); }
  std::size_t states() const { return view_.states(); }

  static Matrix probabilities(Matrix logs) {
    for (std::size_t step = 0; step < logs.rows(); ++step) normalise(logs.row(step));
    for (double& value : logs.flat()) value = std::exp(value);
    return logs;
  }

  /// Calls `visit(from, edge)` for every edge into `step`.
  template <typename Visit>
  void for_each_move(std::size_t step, const Visit& visit) {
    for (State from = 0; from < static_cast<State>(states()); ++from) {
      for (const LogEdge& edge : view_.successors(from, step)) visit(from, edge);
    }
  }

  // forward(t, j) = evidence(t, j) * sum over i of forward(t - 1, i) * weight(i, j)
  void run_forward() {
    forward_ = {Matrix(steps(), states(), log_zero)};
    for (const LogEdge& start : view_.starts()) forward_.rows(0, start.to) = start.log_weight;
    double offset = 0;
    for (std::size_t step = 0; step < steps(); ++step) {
      const std::span<double> now = forward_.rows.row(step);
      if (step > 0) {
        for_each_move(step, [&](State from, const LogEdge& edge) {
          now[edge.to] = log_add(now[edge.to], forward_.rows(step - 1, from) + edge.log_weight);
        });
      }
      evidence_.offsets[step] +=
          set_aside_outlier(as_tile(now, states()), as_tile(evidence_.rows.row(step), states()));
      std::ranges::transform(now, evidence_.rows.row(step), now.begin(), std::plus());
      offset += evidence_.offsets[step] + normalise(now);
      forward_.offsets.push_back(offset);
    }
    if (std::isnan(offset))
      throw std::runtime_error("the model gave a density that is not a number");
  }

  /// All that follows from taking `move` into `step`. The evidence is that of the state entered.
  double ahead(const LogEdge& move, std::size_t step) const {
    return move.log_weight + evidence_.rows(step, move.to) + backward_.rows(step, move.to);
  }

  // backward(t - 1, i) = sum over j of weight(i, j) * evidence(t, j) * backward(t, j)
  void run_backward() {
    require_possible_steps();
    if (log_likelihood() == log_zero) throw ImpossibleSequence(problem_.data, sequence_, steps());
    backward_ = {Matrix(steps(), states(), log_zero), std::vector<double>(steps())};
    for (State state = 0; state < static_cast<State>(states()); ++state)
      backward_.rows(steps() - 1, state) = view_.log_end(state);
    for (std::size_t step = steps() - 1; step > 0; --step) {
      const std::span<double> before = backward_.rows.row(step - 1);
      for_each_move(step, [&](State from, const LogEdge& edge) {
        before[from] = log_add(before[from], ahead(edge, step));
      });
      // Measured from the likeliest state, since one that no path reaches may be far larger.
      const std::span<const double> forward = forward_.rows.row(step - 1);
      std::size_t likeliest = 0;
      for (std::size_t state = 0; state < states(); ++state) {
        if (forward[state] + before[state] > forward[likeliest] + before[likeliest])
          likeliest = state;
      }
      const double offset = before[likeliest];
      for (double& value : before) value -= offset;
      backward_.offsets[step - 1] = backward_.offsets[step] + evidence_.offsets[step] + offset;
    }
  }

  void require_possible_steps() const {
    const auto first = std::ranges::find(forward_.offsets, log_zero);
    if (first == forward_.offsets.end()) return;
    throw ImpossibleSequence(problem_.data, sequence_,
                             static_cast<std::size_t>(first - forward_.offsets.begin()));
  }

  const Problem& problem_;
  std::size_t sequence_;
  SequenceView view_;
  Scores evidence_;
  Scores forward_;
  Scores backward_;
};

class LogSpace final : public Inference {
 public:
  static Declaration declaration() {
    return {.name = "log_space",
            .summary = "Plain forward-backward in logarithms: the slow reference.",
            .example = "log_space"};
  }

  std::vector<double> score(const Problem& problem) const override {
    std::vector<double> scores(problem.data.size());
    problem.executor.for_each(scores.size(), [&](std::size_t sequence) {
      scores[sequence] = Recursions(problem, sequence).log_likelihood();
    });
    return scores;
  }

  void marginals(const Problem& problem, Marginals kind, const MarginalSink& sink) const override {
    problem.executor.for_each(problem.data.size(), [&](std::size_t sequence) {
      Recursions recursions(problem, sequence);
      const Matrix table =
          kind == Marginals::filtered ? recursions.filtered() : recursions.smoothed();
      sink(sequence, 0, table.tile());
    });
  }

  Statistics expect(const Problem& problem) const override {
    return sum_statistics(problem, one_by_one(problem.data),
                          [&](const Batch& batch, Statistics& sums) {
                            Recursions(problem, batch.windows[0].sequence).add_expectations(sums);
                          });
  }

  Trellis trellis(const Problem& problem, std::size_t sequence) const override {
    return Recursions(problem, sequence).trellis();
  }
};

}  // namespace
}  // namespace baum

BAUM_PLUGIN(baum::LogSpace)
