#include "model/quadrature.hpp"

#include <cmath>

namespace baum {
namespace {

constexpr int most_rounds = 1000;
constexpr double widening = 8;
constexpr double relative_tolerance = 1e-6;
constexpr double absolute_tolerance = 1e-14;

struct Piece {
  double middle() const { return (low + high) / 2; }

  std::size_t gap;
  double low;
  double high;
};

/// A wide gap beside a narrow one may hold the flank of a peak, which its own points would miss, so
/// it is cut into pieces that widen by steps from each end.
std::vector<Piece> graded(std::span<const double> points) {
  std::vector<Piece> pieces;
  for (std::size_t gap = 0; gap + 1 < points.size(); ++gap) {
    Piece rest{gap, points[gap], points[gap + 1]};
    double left = gap > 0 ? points[gap] - points[gap - 1] : HUGE_VAL;
    double right = gap + 2 < points.size() ? points[gap + 2] - points[gap + 1] : HUGE_VAL;
    while (2 * widening * std::min(left, right) < rest.high - rest.low) {
      if (left <= right) {
        pieces.push_back({gap, rest.low, rest.low + (left *= widening)});
        rest.low = pieces.back().high;
      } else {
        pieces.push_back({gap, rest.high - (right *= widening), rest.high});
        rest.high = pieces.back().low;
      }
    }
    pieces.push_back(rest);
  }
  return pieces;
}

// Gauss and Legendre's rule of three points, which never touches an end.

void add_nodes(double low, double high, std::vector<double>& nodes) {
  const double middle = (low + high) / 2;
  const double offset = std::sqrt(0.6) * (high - low) / 2;
  nodes.insert(nodes.end(), {middle - offset, middle, middle + offset});
}

double mean_at(const double* values) { return (5 * (values[0] + values[2]) + 8 * values[1]) / 18; }

}  // namespace

Matrix integrate_between(const Densities& densities, std::span<const double> points) {
  constexpr std::size_t nodes_per_piece = 9;
  std::vector<Piece> pieces = graded(points);
  const std::size_t most_pieces = 16 * pieces.size() + 10'000;
  Matrix totals;
  for (int round = 0; !pieces.empty(); ++round) {
    if (round == most_rounds || pieces.size() > most_pieces) return {};
    std::vector<double> nodes;
    for (const Piece& piece : pieces) {
      add_nodes(piece.low, piece.high, nodes);
      add_nodes(piece.low, piece.middle(), nodes);
      add_nodes(piece.middle(), piece.high, nodes);
    }
    const Matrix values = densities(nodes);
    if (round == 0) totals = Matrix(values.rows(), points.size() - 1);

    std::vector<Piece> halves;
    std::vector<double> masses(values.rows());
    for (std::size_t first = 0; const Piece& piece : pieces) {
      const double width = piece.high - piece.low;
      bool is_settled = true;
      for (std::size_t row = 0; row < values.rows(); ++row) {
        const double* const own = &values.row(row)[first];
        masses[row] = width * (mean_at(own + 3) + mean_at(own + 6)) / 2;
        if (!std::isfinite(masses[row])) return {};
        is_settled &= std::abs(masses[row] - width * mean_at(own)) <=
                      relative_tolerance * masses[row] + absolute_tolerance;
      }
      first += nodes_per_piece;
      if (is_settled || width < 1e-12 * std::abs(piece.middle())) {
        for (std::size_t row = 0; row < values.rows(); ++row) totals(row, piece.gap) += masses[row];
      } else {
        halves.push_back({piece.gap, piece.low, piece.middle()});
        halves.push_back({piece.gap, piece.middle(), piece.high});
      }
    }
    pieces = std::move(halves);
  }
  return totals;
}

}  // namespace baum
