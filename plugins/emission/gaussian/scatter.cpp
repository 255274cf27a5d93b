#include "scatter.hpp"

#include "baum/base/kernels.hpp"
#include "baum/model/moments.hpp"

namespace baum::gaussian {

void add_products(ConstTile values, const double* weights, Tile sums) {
  constexpr std::size_t band_rows = 4;
  thread_local Scratch<double> scratch;
  const Tile weighted = scratch.tile(values.rows, values.columns);
  multiply_entries(values, {weights, values.rows, values.columns, 0}, weighted);
  for (std::size_t top = 0; top < values.rows; top += band_rows) {
    const std::size_t end = std::min(top + band_rows, values.rows);
    add_inner_products(weighted.band(top, end - top), values.band(0, end),
                       sums.band(top, end - top).slice(0, end));
  }
}

void Scatter::add(Tile sums, std::span<double> mean, bool is_frozen, double pull,
                  std::span<const double> target) {
  const std::span<double> firsts = sums.row(mean.size());
  const double own = firsts.back();
  if (is_frozen) pull = 0;
  const auto gap = [&](std::size_t row) { return pull == 0 ? 0 : target[row] - mean[row]; };
  thread_local std::vector<double> shifts;
  shifts.assign(mean.size(), 0);
  for (std::size_t row = 0; row < mean.size() && !is_frozen; ++row) {
    const double moved = mean[row] + (firsts[row] + pull * gap(row)) / (own + pull);
    shifts[row] = moved - mean[row];  // as rounded, which is what the sums must move by
    mean[row] = moved;
  }
  weight += own;
  for (std::size_t row = 0; row < mean.size(); ++row) {
    squares_before[row] += sums(row, row);
    for (std::size_t column = 0; column <= row; ++column) {
      sums(row, column) -=
          shifts[row] * (firsts[column] - shifts[column] * own) + shifts[column] * firsts[row];
      products(column, row) = products(row, column) +=
          sums(row, column) + pull * gap(row) * gap(column);
    }
  }
  for (std::size_t row = 0; row < mean.size(); ++row) firsts[row] -= shifts[row] * own;
}

std::optional<Matrix> Scatter::estimate(const Factors& current, std::span<const double> floors,
                                        State state, Update& update) const {
  Matrix means = products;
  for (double& value : means.flat()) value /= weight;
  for (std::size_t column = 0; column < floors.size(); ++column) {
    // If a mean moved so far that the difference is mostly rounding, the next pass will do.
    const double doubt = trusted_share * squares_before[column] / weight;
    if (means(column, column) >= doubt || doubt <= floors[column]) continue;
    update.unfinished = true;
    return {};
  }
  Matrix best = means;
  if (!hold_up(best.tile(), floors)) return best;
  update.floored.push_back(state);
  const std::optional<Factors> held = factorise(best.tile());
  if (!held || mean_log_density(*held, means.tile()) <= mean_log_density(current, means.tile()))
    return {};
  return best;
}

}  // namespace baum::gaussian
