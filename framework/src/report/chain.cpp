// The states and their moves: a graph for a few, and a shaded table for many.

#include <array>
#include <complex>
#include <numbers>

#include "report/portrait.hpp"

namespace baum::report {
namespace {

constexpr std::size_t most_nodes = 8;
constexpr std::size_t most_rows = 30;
constexpr double node_radius = 23;
constexpr double graph_height = 310;

/// A place in the drawing. Multiplying by a unit number turns it.
using Spot = std::complex<double>;

Point point_of(Spot spot) { return {spot.real(), spot.imag()}; }
Spot unit(Spot spot) { return spot / std::abs(spot); }

using Curve = std::array<Spot, 4>;

/// From 0 at its start to 1 at its end.
Spot along(const Curve& curve, double share) {
  const double rest = 1 - share;
  return rest * rest * (rest * curve[0] + 3 * share * curve[1]) +
         share * share * (3 * rest * curve[2] + share * curve[3]);
}

/// Enough digits to tell a probability from 0 and from 1.
std::string label_of(double probability) {
  if (probability < 0.01) return significant(probability, 2);
  if (probability > 0.99999) return probability < 1 - 1e-12 ? "≈ 1" : "1";
  return decimals(probability,
                  std::max(2, static_cast<int>(std::ceil(-std::log10(1 - probability)))));
}

class Graph {
 public:
  explicit Graph(const Portrait& portrait) : portrait_(portrait) {
    const auto count = static_cast<double>(portrait.shares.size());
    const double first = portrait.shares.size() == 3 ? 5.0 / 6 : count == 4 ? 1.25 : 1;
    for (std::size_t state = 0; state < portrait.shares.size(); ++state) {
      const Spot way =
          std::polar(1.0, std::numbers::pi * (first + 2 * static_cast<double>(state) / count));
      nodes_.push_back(
          centre_ +
          (count == 1 ? 0 : Spot(125 * way.real(), 98 * way.imag() + (count == 3 ? 38 : 0))));
    }
  }

  void add_move(const SparseTransition::Arc& move, bool is_labelled, bool has_return) {
    const Spot from = nodes_[move.from];
    const Spot to = nodes_[move.to];
    if (move.from == move.to) {
      const double side =
          std::abs(from.real() - centre_.real()) < 1 ? 1 : from.real() - centre_.real();
      const Spot out = unit(side);
      const Spot turn = std::polar(1.0, 0.5);
      arrow({from + node_radius * out / turn, from + 62.0 * out / turn, from + 62.0 * out * turn,
             from + node_radius * out * turn},
            move);
      return labels_.text(point_of(from + 52.0 * out), label_of(move.weight),
                          side > 0 ? Anchor::start : Anchor::end);
    }
    const Spot way = unit(to - from);
    const Spot turn = std::polar(1.0, has_return ? 0.35 : 0);
    const Spot start = from + node_radius * way / turn;
    const Spot end = to - node_radius * way * turn;
    const Spot bend = (has_return ? 0.08 : 0) * (end - start) * Spot(0, -1);
    const Curve curve = {start, start + (end - start) / 3.0 + bend,
                         end - (end - start) / 3.0 + bend, end};
    arrow(curve, move);
    for (int step = 0; step <= 24; ++step) inked_.push_back(along(curve, step / 24.0));
    if (is_labelled) to_label_.emplace_back(curve, move);
  }

  std::string svg() {
    for (const auto& [curve, move] : to_label_) label(curve, move);
    for (std::size_t state = 0; state < nodes_.size(); ++state) {
      const std::array place = {point_of(nodes_[state])};
      const std::string name = shorten(portrait_.model().states()[state], 16);
      canvas_.dots(place, colour(state), node_radius);
      canvas_.dots(place, "#fff", node_radius - 3.5);
      const double lift = nodes_[state].imag() > centre_.imag() + 1 ? -1 : 1;
      const bool fits = width_of(name) < 2 * node_radius - 6;
      labels_.text({place[0].x, place[0].y - (fits ? 0 : lift * (node_radius + 11))}, name);
    }
    canvas_.inset(labels_, {0, 0}, {narrow, graph_height});
    return canvas_.svg(narrow, graph_height, "the states and their moves");
  }

 private:
  /// Beside its arrow, where it is clearest of the other arrows and labels.
  void label(const Curve& curve, const SparseTransition::Arc& move) {
    const std::string text = label_of(move.weight);
    const Spot half(width_of(text) / 2 + 3, 9);
    const Spot aside = unit(curve[3] - curve[0]) * Spot(0, -1);
    const double gap = std::abs(aside.real()) * half.real() + std::abs(aside.imag()) * half.imag();
    Spot best;
    double least_overlap = HUGE_VAL;
    for (const double share : {0.5, 0.35, 0.65, 0.2, 0.8}) {
      for (const double side : {1, -1}) {
        const Spot place = along(curve, share) + side * gap * aside;
        const auto overlap = static_cast<double>(std::ranges::count_if(inked_, [&](Spot other) {
          return std::abs((other - place).real()) < half.real() - 1 &&
                 std::abs((other - place).imag()) < half.imag() - 1;
        }));
        if (overlap < least_overlap) std::tie(best, least_overlap) = std::pair(place, overlap);
      }
    }
    for (const double x : {-1.0, -0.5, 0.0, 0.5, 1.0}) {
      for (const double y : {-5, 0, 5}) inked_.push_back(best + Spot(x * half.real(), y));
    }
    labels_.text(point_of(best), text, Anchor::middle, colour(move.from));
  }

  void arrow(const Curve& curve, const SparseTransition::Arc& move) {
    const double width = 0.8 + 2.6 * std::sqrt(move.weight);
    const Spot way = unit(curve[3] - curve[2]);
    const Spot base = curve[3] - (6 + 1.5 * width) * way;
    const Spot barb = (2.2 + 0.9 * width) * way * Spot(0, 1);
    canvas_.curve(point_of(curve[0]), point_of(curve[1]), point_of(curve[2]), point_of(base),
                  {colour(move.from), width});
    canvas_.polygon(std::array{point_of(curve[3]), point_of(base + barb), point_of(base - barb)},
                    colour(move.from));
  }

  const Portrait& portrait_;
  Spot centre_{narrow / 2, graph_height / 2};
  std::vector<Spot> nodes_;
  std::vector<Spot> inked_;
  std::vector<std::pair<Curve, SparseTransition::Arc>> to_label_;
  Canvas canvas_;
  Canvas labels_;
};

std::string graph_of(const Portrait& portrait, const LongRun& run) {
  const std::size_t states = portrait.shares.size();
  std::vector<double> leaving(states);
  for (const SparseTransition::Arc& move : run.moves)
    leaving[move.from] += move.from != move.to ? move.weight : 0;
  // In a sticky chain every move is rare, so each is measured against the others from its state.
  const double least = states <= 4 ? 0.01 : 0.05;
  const auto share_of = [&](const SparseTransition::Arc& move) {
    return move.weight < 1e-9 ? 0 : move.from == move.to ? 1 : move.weight / leaving[move.from];
  };
  std::vector<SparseTransition::Arc> drawn = run.moves;
  const bool has_left_out =
      std::erase_if(drawn, [&](const auto& move) { return share_of(move) < least; }) > 0;
  Graph graph(portrait);
  for (const SparseTransition::Arc& move : drawn) {
    const auto is_return = [&](const auto& other) {
      return other.from == move.to && other.to == move.from;
    };
    graph.add_move(move, states <= 4 || share_of(move) >= 0.2,
                   std::ranges::any_of(drawn, is_return));
  }
  return figure(
      graph.svg(),
      cat("The probability of each move",
          portrait.model().transition().covariates().empty() ? "" : ", at the covariates' medians",
          portrait.model().transition().outer_states().empty() ? ""
                                                               : ", averaged over what came before",
          has_left_out ? ". The rarest are left out." : "."));
}

std::string table_of(const Portrait& portrait) {
  const std::vector<State> shown = largest(portrait.shares, most_rows);
  const Transition& transition = portrait.model().transition();
  Matrix table(shown.size(), shown.size());
  const auto put = [&](State from, State to, double weight) {
    const auto row = std::ranges::find(shown, from);
    const auto column = std::ranges::find(shown, to);
    if (row != shown.end() && column != shown.end())
      table(row - shown.begin(), column - shown.begin()) = weight;
  };
  if (portrait.long_run) {
    for (const SparseTransition::Arc& move : portrait.long_run->moves)
      put(move.from, move.to, move.weight);
  } else if (transition.outer_states().empty() && transition.covariates().empty()) {
    for (const State from : shown) {
      std::vector<Edge> edges;
      transition.successors(from, {}, edges);
      for (const Edge& edge : edges) put(from, edge.to, edge.weight);
    }
  } else {
    return "";
  }
  const Names names = portrait.names_of(shown);
  return figure(heat_map(table, Axis::of_names("to", names), Axis::of_names("from", names)),
                cat("The probability of each move; darker is likelier.",
                    shown.size() < portrait.shares.size()
                        ? cat(" These are the ", most_rows, " commonest states.")
                        : ""));
}

}  // namespace

std::string chain_figure(const Portrait& portrait) {
  if (portrait.long_run && portrait.shares.size() <= most_nodes)
    return graph_of(portrait, *portrait.long_run);
  return table_of(portrait);
}

}  // namespace baum::report
