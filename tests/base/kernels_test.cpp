#include "baum/base/kernels.hpp"

#include <cmath>

#include "baum/base/lookup.hpp"
#include "baum/model/moments.hpp"
#include "support/support.hpp"

namespace baum::test {
namespace {

Matrix noise(std::size_t rows, std::size_t columns, Random& random) {
  Matrix table(rows, columns);
  for (double& value : table.flat()) value = random.normal();
  return table;
}

TEST(Kernels, ProductsMatchPlainLoopsAtEveryShape) {
  on_every_target([] {
    for_many_seeds(60, [](Random& random) {
      const std::size_t rows = 1 + random.below(11);
      const std::size_t inner = 1 + random.below(21);
      const std::size_t columns = 1 + random.below(140);
      const Matrix left = noise(rows, inner, random);
      const Matrix right = noise(inner, columns, random);
      const Matrix weights = noise(rows, columns, random);
      Matrix sums(rows, columns);
      Matrix maxima(rows, columns, log_zero);
      Matrix weighted(rows, columns, 1);
      for (std::size_t r = 0; r < rows; ++r) {
        for (std::size_t c = 0; c < columns; ++c) {
          for (std::size_t k = 0; k < inner; ++k) {
            sums(r, c) += left(r, k) * right(k, c);
            maxima(r, c) = std::max(maxima(r, c), left(r, k) + right(k, c));
          }
          weighted(r, c) += weights(r, c) * sums(r, c);
        }
      }
      Matrix out(rows, columns, 1);
      add_weighted_inner_products(left.tile(), transposed(right.tile()).tile(), weights.tile(),
                                  out.tile());
      expect_close(out.flat(), weighted.flat());
      multiply(left.tile(), right.tile(), out.tile());
      expect_close(out.flat(), sums.flat());
      max_plus(left.tile(), right.tile(), out.tile());
      EXPECT_EQ(out, maxima);
    });
  });
}

TEST(Kernels, ExponentialsKeepZerosAndSurviveAnImpossibleColumn) {
  on_every_target([] {
    Matrix table(3, 19, log_zero);
    for (std::size_t n = 1; n < table.columns(); ++n) {
      table(0, n) = -1e6;
      table(1, n) = -1e6 - 38.0 * static_cast<double>(n);
    }
    Values shifts(table.columns());
    exponentiate_columns(table.tile(), shifts);
    EXPECT_EQ(table(0, 0), 0);
    EXPECT_EQ(sum(table.row(2)), 0);
    for (std::size_t n = 1; n < table.columns(); ++n) {
      EXPECT_EQ(shifts[n], -1e6);
      EXPECT_EQ(table(0, n), 1);
      EXPECT_NEAR(table(1, n) / std::exp(-38.0 * static_cast<double>(n)), 1, 1e-14);
    }
  });
}

TEST(Kernels, ExponentialsInPartsReachBelowTheRangeOfADouble) {
  on_every_target([] {
    Matrix table(2, 45);
    for (std::size_t n = 0; n < table.columns(); ++n)
      table(1, n) = -123.456 * static_cast<double>(n);
    Matrix exponents = table;
    Values shifts(table.columns());
    exponentiate_columns(table.tile(), shifts, exponents.tile());
    for (std::size_t n = 0; n < table.columns(); ++n) {
      EXPECT_NEAR(std::log(table(1, n)) + std::log(2.0) * exponents(1, n),
                  -123.456 * static_cast<double>(n), 1e-11);
    }
  });
}

TEST(Kernels, LookupsAndTheirReverseMatchPlainLoops) {
  on_every_target([] {
    for_many_seeds(60, [](Random& random) {
      const Matrix rows = noise(1 + random.below(14), 1 + random.below(20), random);
      std::vector<std::int32_t> keys(1 + random.below(40));
      for (std::int32_t& key : keys) key = static_cast<std::int32_t>(random.below(rows.rows())) - 1;
      Matrix found(rows.columns(), keys.size());
      Lookup(rows, -1).fill(keys, found.tile());
      Matrix sums(rows.rows(), rows.columns());
      add_to_rows(keys, -1, found.tile(), sums.tile());
      for (std::size_t entry = 0; entry < rows.columns(); ++entry) {
        for (std::size_t n = 0; n < keys.size(); ++n)
          ASSERT_EQ(found(entry, n), rows(keys[n] + 1, entry));
        for (std::size_t row = 0; row < rows.rows(); ++row) {
          const auto uses = std::ranges::count(keys, static_cast<std::int32_t>(row) - 1);
          expect_close(sums(row, entry), static_cast<double>(uses) * rows(row, entry));
        }
      }
    });
  });
}

TEST(Kernels, MomentsLeaveOutMissingValues) {
  on_every_target([] {
    for_many_seeds(20, [](Random& random) {
      const std::size_t size = 1 + random.below(100);
      const Matrix weights = noise(2, size, random);
      const Matrix centres = noise(2, 2, random);
      std::vector<Column> columns(2);
      columns[1].has_missing = true;
      Values expected(4 * moments_size);
      for (std::size_t cell = 0; cell < 2 * size; ++cell) {
        const std::size_t column = cell % 2;
        const double x = column == 1 && random.below(3) == 0 ? NAN : random.normal();
        columns[column].reals.push_back(x);
        for (std::size_t entry = 0; entry < 2 * moments_size && !std::isnan(x); ++entry) {
          const std::size_t state = entry / moments_size;
          expected[(2 * state + column) * moments_size + entry % moments_size] +=
              weights(state, cell / 2) * std::pow(x - centres(state, column), entry % moments_size);
        }
      }
      Values sums(expected.size());
      add_moments(Blocks(columns, {0, size}).all(), weights.tile(), centres.tile(), sums);
      expect_close(sums, expected);
    });
  });
}

TEST(Kernels, FlushingSubnormalsEndsWithItsScope) {
  volatile double tiny = 0x1p-1000;
  {
    const FlushSubnormals flush;
  }
  EXPECT_GT(tiny * 0x1p-60, 0);
}

}  // namespace
}  // namespace baum::test
