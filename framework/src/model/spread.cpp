#include "baum/model/moments.hpp"

namespace baum {

double variance_floor(const ColumnSummary& column) {
  double deviation = std::max(1e-3 * column.resolution, 1e-15 * std::sqrt(column.variance));
  if (deviation == 0) deviation = column.mean == 0 ? 1e-3 : 1e-3 * std::abs(column.mean);
  return std::max(deviation * deviation, std::numeric_limits<double>::min());
}

double starting_variance(const ColumnSummary& column) {
  const double variance = std::max(column.variance, variance_floor(column));
  if (!std::isfinite(variance))
    throw InputError(cat("the values in column ", quote(column.spec.name),
                         " are too large to square; rescale them"));
  return variance;
}

void Spread::add(double* sums, double& mean, bool is_frozen) {
  const double weight = sums[0];
  if (weight < negligible_weight) return;
  weight_ += weight;
  squares_before_ += sums[2];
  if (!is_frozen) {
    const double moved = mean + sums[1] / weight;
    const double shift = moved - mean;  // as rounded, which is what the sums must move by
    sums[2] = std::max(0.0, sums[2] - shift * (2 * sums[1] - shift * weight));
    sums[1] -= shift * weight;
    mean = moved;
  }
  squares_ += sums[2];
}

double Spread::estimate(double variance, double floor, State state, Update& update) const {
  if (!has_data()) {
    // Or a restart would rise in rank by emptying a state.
    if (variance <= floor) update.floored.push_back(state);
    return variance;
  }
  floor = std::min(floor, variance);  // above a given variance, it would lower the likelihood
  const double doubt = trusted_share * squares_before_ / weight_;
  const double best = squares_ / weight_;
  if (best < doubt && doubt > floor) {
    // The mean moved so far that the difference is mostly rounding. Shrink only as far as is
    // certain, and let the next pass, about the new mean, finish.
    update.unfinished = true;
    return std::min(variance, doubt);
  }
  if (best < floor) update.floored.push_back(state);
  return std::max(best, floor);
}

}  // namespace baum
