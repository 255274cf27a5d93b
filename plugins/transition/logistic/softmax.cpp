#include "softmax.hpp"

#include "baum/base/kernels.hpp"

namespace baum::logistic {

Tile softmax(const Matrix& coefficients, std::size_t states, ConstTile features, std::size_t first,
             std::size_t count, Scratch<double>& scratch) {
  // No covariate rules a move out, however far underflow goes.
  constexpr double least_weight = 1e-290;
  const Tile all = scratch.flat_tile(states + 1, count * features.columns);
  const Tile table = all.band(0, states);
  const std::span<double> totals = all.row(states);
  const ConstTile own{coefficients.row(first).data(), states * count, features.rows,
                      (count == 1 ? states : 1) * features.rows};
  multiply(own, features, {all.data, own.rows, features.columns, features.columns});
  exponentiate_columns(table, totals);
  std::ranges::fill(totals, 0);
  add_rows(table, totals.data());
  for (double& total : totals) total = 1 / total;
  for (std::size_t to = 0; to < states; ++to)
    std::ranges::transform(table.row(to), totals, &table(to, 0),
                           [](double odds, double scale) { return odds * scale + least_weight; });
  return table;
}

}  // namespace baum::logistic
