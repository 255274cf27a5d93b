#include "baum/model/transition.hpp"

#include <cmath>

#include "baum/base/kernels.hpp"

namespace baum {
namespace {

/// Calls `visit(from, edge, first, last)` for every edge, with the lanes that it holds for: all of
/// them at once, unless covariates make each lane differ.
template <typename Visit>
void for_each_edge(const Transition& transition, const Block& covariates, std::size_t lanes,
                   const Visit& visit) {
  const std::size_t together = covariates.width() == 0 ? lanes : 1;
  const auto size = static_cast<State>(transition.inner_size());
  std::vector<Edge> edges;
  for (std::size_t first = 0; first < lanes; first += together) {
    for (State from = 0; from < size; ++from) {
      edges.clear();
      transition.successors(from, covariates.slice(first, 1), edges);
      for (const Edge& edge : edges) visit(from, edge, first, first + together);
    }
  }
}

/// `end: true` asks for end probabilities without giving them.
bool is_flag(const Setting& end) { return end.is_scalar() && !parse_number(end.as_text()); }

}  // namespace

Transition::Transition(const ModelContext& context)
    : ModelPart(context),
      can_end_(is_flag(context.end) ? context.end.as_flag() : !context.end.is_null()),
      start_("start", Domain::distribution, Shape::over_states, context.start, context.states),
      end_("end", Domain::probability, Shape::over_states,
           is_flag(context.end) ? Setting() : context.end, context.states) {
  if (end_.given && sum(end_.values.flat()) == 0) {
    context.end.refuse("every end probability is 0, so no sequence could end; leave `end` out");
  }
}

Transition::~Transition() = default;

std::size_t Transition::inner_size() const {
  const std::size_t inner = outer_states().size();
  return inner == 0 ? states().size() : inner;
}

State Transition::outer(State inner) const {
  const std::span<const State> map = outer_states();
  return map.empty() ? inner : map[inner];
}

std::vector<double> Transition::start_weights() const {
  return {start_.values.flat().begin(), start_.values.flat().end()};
}

std::vector<double> Transition::end_weights() const {
  std::vector<double> weights(inner_size(), 1);
  if (!can_end_) return weights;
  for (std::size_t inner = 0; inner < weights.size(); ++inner) {
    weights[inner] = end_.values(0, outer(static_cast<State>(inner)));
  }
  return weights;
}

std::vector<Parameter*> Transition::parameters() {
  if (can_end_) return {&start_, &end_};
  return {&start_};
}

void Transition::adapt(std::span<const ColumnSummary> /*columns*/) {
  const std::size_t size = states().size();
  start_.default_to(std::vector(size, 1 / static_cast<double>(size)), states());
  if (can_end_) end_.default_to(std::vector(size, 0.01), states());
}

double Transition::estimate_end(std::size_t from, std::array<double, 2> moved_and_ended,
                                std::array<double, 2> prior, Update& update) {
  std::array<double, 2> shares{};
  if (!learns_end(from) || !estimate_shares(moved_and_ended, prior, update, shares))
    return moving_mass(from);
  end_.values(0, from) = shares[1];
  return shares[0];
}

std::vector<double> Transition::by_outer_state(std::span<const double> counts) const {
  std::vector<double> totals(states().size());
  fold_inner_states(*this, counts, totals);
  return totals;
}

PairTransition::PairTransition(const ModelContext& context) : Transition(context) {
  require_memory(100 * std::pow(size(), 3), cat("a chain over pairs of ", size(), " states"));
  for (std::size_t inner = 0; inner < (size() + 1) * size(); ++inner)
    outer_.push_back(static_cast<State>(inner % size()));
}

PairTransition::~PairTransition() = default;

std::vector<double> PairTransition::start_weights() const {
  std::vector<double> weights = Transition::start_weights();
  weights.insert(weights.begin(), size() * size(), 0);
  return weights;
}

void fold_inner_states(const Transition& transition, std::span<const double> inner,
                       std::span<double> out) {
  const std::span<const State> outer = transition.outer_states();
  if (outer.empty()) {
    std::ranges::copy(inner, out.begin());
    return;
  }
  std::ranges::fill(out, 0);
  for (std::size_t state = 0; state < inner.size(); ++state) out[outer[state]] += inner[state];
}

void fold_inner_rows(const Transition& transition, const ConstTile& inner, const Tile& out) {
  const std::span<const State> outer = transition.outer_states();
  out.fill(0);
  for (std::size_t state = 0; state < outer.size(); ++state)
    add_rows(inner.band(state, 1), &out(outer[state], 0));
}

void Transition::forward(const ConstTile& in, const Block& covariates, const Tile& out) const {
  out.fill(0);
  for_each_edge(*this, covariates, in.columns, [&](State from, Edge edge, auto lane, auto last) {
    for (; lane < last; ++lane) out(edge.to, lane) += in(from, lane) * edge.weight;
  });
}

void Transition::backward(const ConstTile& in, const Block& covariates, const Tile& out) const {
  out.fill(0);
  for_each_edge(*this, covariates, in.columns, [&](State from, Edge edge, auto lane, auto last) {
    for (; lane < last; ++lane) out(from, lane) += edge.weight * in(edge.to, lane);
  });
}

void Transition::max_forward(const ConstTile& in, const Block& covariates, const Tile& out) const {
  out.fill(log_zero);
  for_each_edge(*this, covariates, in.columns, [&](State from, Edge edge, auto lane, auto last) {
    const double log_weight = std::log(edge.weight);
    for (; lane < last; ++lane) {
      out(edge.to, lane) = std::max(out(edge.to, lane), in(from, lane) + log_weight);
    }
  });
}

void Transition::best_predecessors(const ConstTile& in, const Block& covariates,
                                   std::span<State> states) const {
  const std::vector<State> entered(states.begin(), states.end());
  std::vector<double> best(in.columns, log_zero);
  for_each_edge(*this, covariates, in.columns, [&](State from, Edge edge, auto lane, auto last) {
    for (; lane < last; ++lane) {
      if (edge.to != entered[lane]) continue;
      const double score = in(from, lane) + std::log(edge.weight);
      if (score > best[lane]) {
        best[lane] = score;
        states[lane] = from;
      }
    }
  });
}

void Transition::accumulate(const ConstTile& before, const ConstTile& after,
                            const Block& covariates, std::span<double> statistics) const {
  for_each_edge(
      *this, covariates, before.columns, [&](State from, Edge edge, auto first, auto last) {
        double total = 0;
        for (auto lane = first; lane < last; ++lane)
          total += before(from, lane) * after(edge.to, lane);
        if (total > 0)
          count(from, edge.to, total * edge.weight, covariates.slice(first, 1), statistics);
      });
}

}  // namespace baum
