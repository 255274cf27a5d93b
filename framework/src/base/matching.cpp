// The Hungarian method: each row in turn gets a column along the cheapest chain of reassignments,
// with prices on rows and columns that keep every reduced cost from being negative.

#include "baum/base/matching.hpp"

#include <cmath>

namespace baum {

std::vector<std::size_t> best_matching(ConstTile gains) {
  const std::size_t size = gains.rows;
  const std::size_t none = size;  // also a spare column, from which each search starts
  std::vector<double> row_prices(size);
  std::vector<double> column_prices(size + 1);
  std::vector<std::size_t> owners(size + 1, none);
  for (std::size_t row = 0; row < size; ++row) {
    std::vector<double> costs(size, HUGE_VAL);
    std::vector<std::size_t> before(size, none);
    std::vector<bool> is_reached(size + 1);
    std::size_t column = none;
    for (owners[none] = row; owners[column] != none;) {
      is_reached[column] = true;
      const std::size_t owner = owners[column];
      std::size_t cheapest = none;
      for (std::size_t other = 0; other < size; ++other) {
        if (is_reached[other]) continue;
        const double cost = -gains(owner, other) - row_prices[owner] - column_prices[other];
        if (cost < costs[other]) before[other] = column;
        costs[other] = std::min(costs[other], cost);
        if (cheapest == none || costs[other] < costs[cheapest]) cheapest = other;
      }
      const double rise = costs[cheapest];
      for (std::size_t other = 0; other <= size; ++other) {
        if (is_reached[other]) row_prices[owners[other]] += rise;
        (is_reached[other] ? column_prices : costs)[other] -= rise;
      }
      column = cheapest;
    }
    for (; column != none; column = before[column]) owners[column] = owners[before[column]];
  }
  std::vector<std::size_t> columns(size);
  for (std::size_t column = 0; column < size; ++column) columns[owners[column]] = column;
  return columns;
}

}  // namespace baum
