#include "baum/base/matrix.hpp"

#include <sys/mman.h>

#include <cmath>
#include <numeric>

namespace baum {

void prefer_large_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t large_page = std::size_t{2} << 20;
  if (bytes >= 2 * large_page && std::align(large_page, large_page, start, bytes) != nullptr)
    madvise(start, bytes - bytes % large_page, MADV_HUGEPAGE);
#endif
}

Matrix::Matrix(ConstTile table) : Matrix(table.rows, table.columns) {
  for (std::size_t index = 0; index < rows_; ++index)
    std::ranges::copy(table.row(index), row(index).begin());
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

double set_aside_outlier(const ConstTile& predicted, const Tile& evidence) {
  double best = log_zero;
  double aside = 0;
  for (std::size_t state = 0; state < evidence.rows; ++state) {
    if (predicted(state, 0) + evidence(state, 0) <= best) continue;
    aside = evidence(state, 0);
    best = predicted(state, 0) + aside;
  }
  if (std::abs(best) <= outlying_log) return 0;
  for (std::size_t state = 0; state < evidence.rows; ++state) evidence(state, 0) -= aside;
  return aside;
}

double log_add(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == log_zero ? a : a + std::log1p(std::exp(b - a));
}

}  // namespace baum
