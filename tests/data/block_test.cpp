#include <cmath>

#include "support/support.hpp"

namespace baum::test {
namespace {

TEST(Symbols, WidenAsTheyMustAndKeepTheirValues) {
  Symbols symbols;
  std::vector<Symbol> expected;
  const auto width = [&] { return symbols.visit([](auto values) { return sizeof values[0]; }); };
  for (const auto& [symbol, bytes] :
       {std::pair{-1, 1U}, {127, 1}, {128, 2}, {32'767, 2}, {32'768, 4}, {5, 4}}) {
    symbols.push_back(symbol);
    expected.push_back(symbol);
    EXPECT_EQ(width(), bytes);
    EXPECT_EQ(symbols.unpacked(), expected);
    EXPECT_EQ(symbols.extremes(), std::pair(-1, std::max(0, std::ranges::max(expected))));
  }
}

TEST(Blocks, LayOutAnyColumnsStepByStep) {
  on_every_target([] {
    for_many_seeds(30, [](Random& random) {
      constexpr std::size_t rows = 700;
      const std::size_t width = 1 + random.below(10);
      const auto table = std::make_shared<Values>(rows * width);
      for (double& value : *table) value = random.normal();
      std::vector<Column> columns(width + 1);
      for (std::size_t column = 0; column < width; ++column) {
        columns[column].borrowed = {table->data() + column, rows, width};
        columns[column].keeper = table;
      }
      columns[width].spec.kind = ColumnKind::symbol;
      const std::size_t alphabet = std::size_t{4} << (7 * random.below(3));
      for (std::size_t row = 0; row < rows; ++row)
        columns[width].symbols.push_back(static_cast<Symbol>(random.below(alphabet)));

      std::vector<Sequence> lanes(random.below(5) * 8);
      lanes.resize(std::max<std::size_t>(lanes.size(), 1));
      for (Sequence& lane : lanes) lane = {random.below(300), 1 + random.below(400)};
      std::ranges::sort(lanes, std::greater(), &Sequence::length);
      Blocks blocks;
      blocks.open(columns, lanes);
      for (int visit = 0; visit < 20; ++visit) {
        const std::size_t first = random.below(lanes[0].length);
        const Block block =
            blocks.at(first, 1 + random.below(std::min<std::size_t>(lanes[0].length - first, 40)));
        for (std::size_t n = 0; n < block.size(); ++n) {
          const Sequence& lane = lanes[n % lanes.size()];
          const std::size_t row = lane.first + std::min(first + n / lanes.size(), lane.length - 1);
          ASSERT_EQ(block.symbols(width)[n], columns[width].symbols[row]);
          for (std::size_t column = 0; column < width; ++column)
            ASSERT_EQ(block.reals(column)[n], (*table)[row * width + column]);
        }
      }
    });
  });
}

}  // namespace
}  // namespace baum::test
