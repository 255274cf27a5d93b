#include "baum/base/matching.hpp"

#include <numeric>

#include "support/support.hpp"

namespace baum::test {
namespace {

TEST(Matching, GainsAsMuchAsTheBestOfAllOrders) {
  for_many_seeds(60, [](Random& random) {
    const std::size_t size = 1 + random.below(6);
    Matrix gains(size, size);
    for (double& gain : gains.flat()) gain = static_cast<double>(random.below(7)) - 2;
    const auto total = [&](const std::vector<std::size_t>& columns) {
      double gained = 0;
      for (std::size_t row = 0; row < size; ++row) gained += gains(row, columns[row]);
      return gained;
    };
    std::vector<std::size_t> order(size);
    std::ranges::iota(order, 0);
    double best = total(order);
    while (std::ranges::next_permutation(order).found) best = std::max(best, total(order));

    const std::vector<std::size_t> found = best_matching(gains.tile());
    EXPECT_TRUE(std::ranges::is_permutation(found, order));
    EXPECT_EQ(total(found), best);
  });
}

}  // namespace
}  // namespace baum::test
