#include "baum/base/matrix.hpp"

#include <cmath>
#include <numeric>

namespace baum {

void transpose(ConstTile from, Tile to) {
  // Square patches keep both the rows read and the rows written in cache.
  constexpr std::size_t patch = 16;
  for (std::size_t top = 0; top < from.rows; top += patch) {
    for (std::size_t left = 0; left < from.columns; left += patch) {
      for (std::size_t row = top; row < std::min(top + patch, from.rows); ++row) {
        for (std::size_t column = left; column < std::min(left + patch, from.columns); ++column) {
          to(column, row) = from(row, column);
        }
      }
    }
  }
}

Matrix transposed(ConstTile table) {
  Matrix result(table.columns, table.rows);
  transpose(table, result.tile());
  return result;
}

Matrix logarithms(Matrix table) {
  for (double& value : table.flat()) value = std::log(value);
  return table;
}

double sum(std::span<const double> values) { return std::reduce(values.begin(), values.end()); }

double log_add(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == log_zero ? a : a + std::log1p(std::exp(b - a));
}

}  // namespace baum
