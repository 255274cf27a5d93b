#include "baum/base/k_means.hpp"

#include <cmath>
#include <numeric>

namespace baum::k_means {
namespace {

constexpr int refinements = 8;
constexpr int seed_candidates = 4;

double squared_distance(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                               [](double x, double y) { return (x - y) * (x - y); });
}

}  // namespace

void Averages::add(std::size_t centre, std::span<const double> point) {
  std::ranges::transform(sums_.row(centre), point, sums_.row(centre).begin(), std::plus());
  ++members_[centre];
}

std::vector<bool> Averages::move(Matrix& centres) const {
  for (std::size_t index = 0; index < centres.rows(); ++index) {
    if (members_[index] == 0) continue;
    std::ranges::transform(sums_.row(index), centres.row(index).begin(),
                           [&](double total) { return total / members_[index]; });
  }
  return {members_.begin(), members_.end()};
}

std::size_t nearest(const Matrix& centres, std::span<const double> point) {
  std::size_t best = 0;
  double least = HUGE_VAL;
  for (std::size_t index = 0; index < centres.rows(); ++index) {
    if (const double distance = squared_distance(point, centres.row(index)); distance < least) {
      least = distance;
      best = index;
    }
  }
  return best;
}

// Greedy k-means++: of a few points drawn far from the centres so far, the one that helps most.
void place(const Matrix& points, const std::vector<bool>& fixed, Random& random, Matrix& centres) {
  std::vector<double> distances(points.rows(), HUGE_VAL);
  const auto nearer = [&](std::span<const double> centre) {
    std::vector<double> result = distances;
    for (std::size_t point = 0; point < points.rows(); ++point) {
      result[point] = std::min(result[point], squared_distance(points.row(point), centre));
    }
    return result;
  };
  for (std::size_t index = 0; index < centres.rows(); ++index) {
    if (fixed[index]) distances = nearer(centres.row(index));
  }
  std::vector<double> totals(points.rows());
  for (std::size_t index = 0; index < centres.rows(); ++index) {
    if (fixed[index]) continue;
    std::partial_sum(distances.begin(), distances.end(), totals.begin());
    const bool is_weighted = totals.back() > 0 && std::isfinite(totals.back());
    std::vector<double> best;
    for (int candidate = 0; candidate < (is_weighted ? seed_candidates : 1); ++candidate) {
      const auto centre =
          points.row(is_weighted ? random.pick(totals) : random.below(points.rows()));
      std::vector<double> trial = nearer(centre);
      if (!best.empty() && sum(trial) >= sum(best)) continue;
      best = std::move(trial);
      std::ranges::copy(centre, centres.row(index).begin());
    }
    distances = std::move(best);
  }
}

void refine(const Matrix& points, const std::vector<bool>& fixed, Matrix& centres) {
  for (int round = 0; round < refinements; ++round) {
    Averages averages(centres);
    for (std::size_t point = 0; point < points.rows(); ++point) {
      if (const std::size_t own = nearest(centres, points.row(point)); !fixed[own])
        averages.add(own, points.row(point));
    }
    averages.move(centres);
  }
}

double misfit(const Matrix& points, const Matrix& centres) {
  double total = 0;
  for (std::size_t point = 0; point < points.rows(); ++point)
    total += squared_distance(points.row(point), centres.row(nearest(centres, points.row(point))));
  return total;
}

}  // namespace baum::k_means
