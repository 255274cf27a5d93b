#include "log_smoother.hpp"

#include "baum/base/kernels.hpp"

namespace baum::fixed_lag {
namespace {

Matrix identity(std::size_t size) {
  Matrix square(size, size);
  for (std::size_t row = 0; row < size; ++row) square(row, row) = 1;
  return square;
}

void add_times(double factor, std::span<const double> from, std::span<double> to) {
  for (std::size_t index = 0; index < to.size(); ++index) to[index] += factor * from[index];
}

}  // namespace

LogSmoother::LogSmoother(const Model& model, const Past& past)
    : model_(model),
      past_(past),
      logs_(past.logs()),
      predecessors_(model),
      shares_(logs_.columns),
      later_(logs_.columns) {}

template <typename Visit>
void LogSmoother::for_each_share(State state, std::size_t step, const Visit& visit) {
  const EdgeLists::List edges =
      predecessors_.of(state, [&] { return past_.covariates->at(step, 1); });
  if (!share_back(edges, logs_.row(step - 1), shares_)) return;
  for (std::size_t edge = 0; edge < edges.size(); ++edge) {
    if (shares_[edge] > negligible_weight) visit(edges.states[edge], shares_[edge]);
  }
}

void LogSmoother::go_back(std::size_t step, std::vector<double>& marginals) {
  later_.swap(marginals);
  std::ranges::fill(marginals, 0);
  for (State state = 0; state < std::ssize(later_); ++state) {
    if (later_[state] < negligible_weight) continue;
    for_each_share(state, step,
                   [&](State from, double share) { marginals[from] += later_[state] * share; });
  }
}

State LogSmoother::likeliest(std::span<const double> marginals) const {
  std::vector<double> folded(model_.states().size());
  fold_inner_states(model_.transition(), marginals, folded);
  return static_cast<State>(std::ranges::max_element(folded) - folded.begin());
}

// `given` holds P(state at the anchor | state now) on the way forward, and P(state now | state at
// the anchor) on the way back, with a row for each state now.
void LogSmoother::decide_through_anchor(std::size_t first, std::size_t lag, std::span<State> out) {
  const std::size_t states = logs_.columns;
  const std::size_t anchor = first + out.size();
  Matrix at_anchor(out.size(), states);
  Matrix given = identity(states);
  for (std::size_t step = anchor; step < anchor + lag; ++step) {
    if (step >= first + lag)
      multiply(past_.filtered.band(step, 1), given.tile(),
               at_anchor.tile().band(step - lag - first, 1));
    if (step + 1 == anchor + lag) break;
    const Matrix before = std::exchange(given, Matrix(states, states));
    for (State state = 0; state < std::ssize(later_); ++state) {
      for_each_share(state, step + 1, [&](State from, double share) {
        add_times(share, before.row(from), given.row(state));
      });
    }
  }
  given = identity(states);
  for (std::size_t step = anchor; step > first; --step) {
    const Matrix after = std::exchange(given, Matrix(states, states));
    for (State state = 0; state < std::ssize(later_); ++state) {
      for_each_share(state, step, [&](State from, double share) {
        add_times(share, after.row(state), given.row(from));
      });
    }
    multiply(given.tile(), as_tile(at_anchor.row(step - 1 - first), states),
             as_tile(std::span(later_), states));
    out[step - 1 - first] = likeliest(later_);
  }
}

void LogSmoother::decide(std::size_t first, std::span<const std::size_t> places, std::size_t lag,
                         std::span<State> out) {
  while (!places.empty()) {
    const std::span<const std::size_t> near(
        places.begin(),
        std::ranges::lower_bound(places, places[0] + std::max<std::size_t>(lag, 1)));
    places = places.subspan(near.size());
    if (near.size() > 2 * logs_.columns) {
      decide_through_anchor(first + near[0], lag, out.subspan(near[0], near.back() + 1 - near[0]));
      continue;
    }
    for (const std::size_t place : near) {
      const std::span<const double> last = past_.filtered.row(first + place + lag);
      std::vector<double> marginals(last.begin(), last.end());
      for (std::size_t ahead = lag; ahead > 0; --ahead) go_back(first + place + ahead, marginals);
      out[place] = likeliest(marginals);
    }
  }
}

bool LogSmoother::decide_last(std::span<State> out) {
  const EdgeLists::List ending = predecessors_.of_end();
  if (!share_back(ending, logs_.row(logs_.rows - 1), shares_)) return false;
  std::vector<double> marginals(logs_.columns);
  for (std::size_t edge = 0; edge < ending.size(); ++edge)
    marginals[ending.states[edge]] = shares_[edge];
  for (std::size_t place = out.size(); place-- > 0;) {
    out[place] = likeliest(marginals);
    if (place > 0) go_back(logs_.rows - out.size() + place, marginals);
  }
  return true;
}

}  // namespace baum::fixed_lag
