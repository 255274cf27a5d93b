// The kernels that multiply matrices.

#include "baum/base/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/products.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

// Independent sums kept in registers: enough to hide the latency of two multiply-add units.
constexpr std::size_t accumulators = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM ? 16 : 8;
constexpr std::size_t patch_rows = 4;

struct SumOfProducts {
  static constexpr double zero = 0;
  template <typename V>
  static HWY_INLINE V combine(V left, V right, V total) {
    return hn::MulAdd(left, right, total);
  }
  template <typename V>
  static HWY_INLINE V join(V a, V b) {
    return hn::Add(a, b);
  }
};

struct MaxOfSums {
  static constexpr double zero = log_zero;
  template <typename V>
  static HWY_INLINE V combine(V left, V right, V best) {
    // The multipliers can add too, and on AMD processors that leaves the adders free for the
    // maxima.
    const auto one = hn::Set(hn::DFromV<V>(), 1.0);
    return hn::Max(HWY_NATIVE_FMA ? hn::MulAdd(left, one, right) : hn::Add(left, right), best);
  }
  template <typename V>
  static HWY_INLINE V join(V a, V b) {
    return hn::Max(a, b);
  }
};

/// Rows `top` to `top + rows` of a matrix product. Each loaded vector serves every row.
template <typename Ring, std::size_t rows>
HWY_INLINE void product_rows(ConstTile left, ConstTile right, Tile out, std::size_t top) {
  constexpr std::size_t most = accumulators / (rows == 3 ? 4 : rows);
  for_each_group<most>(out.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    typename G::Vector totals[rows * G::count];
    BAUM_UNROLL for (auto& total : totals) total = hn::Set(G::d, Ring::zero);
    for (std::size_t k = 0; k < right.rows; ++k) {
      BAUM_UNROLL for (std::size_t at = 0; at < rows * G::count; ++at) {
        totals[at] =
            Ring::combine(hn::Set(G::d, left(top + at / G::count, k)),
                          hn::LoadU(G::d, &right(k, first + at % G::count * G::lanes)), totals[at]);
      }
    }
    BAUM_UNROLL for (std::size_t at = 0; at < rows * G::count; ++at) {
      hn::StoreU(totals[at], G::d, &out(top + at / G::count, first + at % G::count * G::lanes));
    }
  });
}

template <typename Ring, std::size_t rows = patch_rows>
HWY_INLINE void product(ConstTile left, ConstTile right, Tile out, std::size_t top = 0) {
  for (; top + rows <= out.rows; top += rows) product_rows<Ring, rows>(left, right, out, top);
  if constexpr (rows > 1) product<Ring, rows - 1>(left, right, out, top);
}

/// With few columns, a patch takes more rows to keep its accumulators busy.
template <typename Ring>
HWY_INLINE void product_of(const ConstTile& left, const ConstTile& right, const Tile& out) {
  constexpr std::size_t tall = 2 * patch_rows;
  std::size_t top = 0;
  if (out.columns <= accumulators / tall * hn::MaxLanes(Wide())) {
    for (; top + tall <= out.rows; top += tall) product_rows<Ring, tall>(left, right, out, top);
  }
  product<Ring>(left, right, out, top);
}

void multiply(const ConstTile& left, const ConstTile& right, const Tile& out) {
  product_of<SumOfProducts>(in_registers(left), in_registers(right), in_registers(out));
}

void max_plus(const ConstTile& left, const ConstTile& right, const Tile& out) {
  product_of<MaxOfSums>(in_registers(left), in_registers(right), in_registers(out));
}

/// Each step of a lone sequence waits for this one, so odd and even rows have totals of their own.
template <typename Ring>
HWY_INLINE void column_product(const ConstTile table, const ConstTile in, const Tile out) {
  const std::size_t padded = (out.rows + hn::Lanes(Wide()) - 1) & ~(hn::Lanes(Wide()) - 1);
  for_each_group<accumulators / 2>(
      padded, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
        typename G::Vector totals[2][G::count];
        const auto add_row = [&](std::size_t k, auto& own) BAUM_KERNEL_LAMBDA {
          BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
            own[v] = Ring::combine(hn::Set(G::d, in(k, 0)),
                                   hn::LoadU(G::d, &table(k, first + v * G::lanes)), own[v]);
          }
        };
        BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
          totals[0][v] = totals[1][v] = hn::Set(G::d, Ring::zero);
        }
        for (std::size_t k = 1; k < in.rows; k += 2) {
          add_row(k - 1, totals[0]);
          add_row(k, totals[1]);
        }
        if (in.rows % 2 == 1) add_row(in.rows - 1, totals[0]);
        HWY_ALIGN double results[G::count * G::lanes];
        BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
          hn::Store(Ring::join(totals[0][v], totals[1][v]), G::d, results + v * G::lanes);
        }
        BAUM_UNROLL for (std::size_t n = 0; n < G::count * G::lanes; ++n) {
          if (first + n == out.rows) break;
          out(first + n, 0) = results[n];
        }
      });
}

void multiply_column(const ConstTile& table, const ConstTile& in, const Tile& out) {
  column_product<SumOfProducts>(in_registers(table), in_registers(in), in_registers(out));
}

void max_plus_column(const ConstTile& table, const ConstTile& in, const Tile& out) {
  column_product<MaxOfSums>(in_registers(table), in_registers(in), in_registers(out));
}

struct InnerProducts {
  ConstTile left;
  ConstTile right;
  ConstTile weights;
  Tile out;
};

/// A patch of the output from (top, side), summed over the values from `first` to `last`.
template <std::size_t rows, std::size_t columns, typename D>
HWY_INLINE void inner_product_patch(D d, const InnerProducts& job, std::size_t top,
                                    std::size_t side, std::size_t first, std::size_t last) {
  if (first == last) return;
  hn::Vec<D> totals[rows * columns];
  BAUM_UNROLL for (auto& total : totals) total = hn::Zero(d);
  for (std::size_t n = first; n < last; n += hn::Lanes(d)) {
    BAUM_UNROLL for (std::size_t at = 0; at < rows * columns; ++at) {
      totals[at] = hn::MulAdd(hn::LoadU(d, &job.left(top + at / columns, n)),
                              hn::LoadU(d, &job.right(side + at % columns, n)), totals[at]);
    }
  }
  BAUM_UNROLL for (std::size_t at = 0; at < rows * columns; ++at) {
    const std::size_t row = top + at / columns;
    const std::size_t column = side + at % columns;
    job.out(row, column) += job.weights(row, column) * sum_of_lanes(d, totals[at]);
  }
}

template <std::size_t rows, std::size_t columns = accumulators / patch_rows>
HWY_INLINE void inner_product_rows(const InnerProducts& job, std::size_t top,
                                   std::size_t side = 0) {
  const std::size_t size = job.left.columns;
  const std::size_t whole = size - size % hn::Lanes(Wide());
  for (; side + columns <= job.out.columns; side += columns) {
    inner_product_patch<rows, columns>(Wide(), job, top, side, 0, whole);
    inner_product_patch<rows, columns>(Single(), job, top, side, whole, size);
  }
  if constexpr (columns > 1) inner_product_rows<rows, columns / 2>(job, top, side);
}

template <std::size_t rows = patch_rows>
HWY_INLINE void inner_products(const InnerProducts& job, std::size_t top = 0) {
  for (; top + rows <= job.out.rows; top += rows) inner_product_rows<rows>(job, top);
  if constexpr (rows > 1) inner_products<rows / 2>(job, top);
}

void add_weighted_inner_products(ConstTile left, ConstTile right, ConstTile weights, Tile out) {
  inner_products({left, right, weights, out});
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(multiply);
HWY_EXPORT(max_plus);
HWY_EXPORT(multiply_column);
HWY_EXPORT(max_plus_column);
HWY_EXPORT(add_weighted_inner_products);

void multiply(const ConstTile& left, const ConstTile& right, const Tile& out) {
  HWY_DYNAMIC_DISPATCH(multiply)(left, right, out);
}

void max_plus(const ConstTile& left, const ConstTile& right, const Tile& out) {
  HWY_DYNAMIC_DISPATCH(max_plus)(left, right, out);
}

void multiply_column(const ConstTile& left_transposed, const ConstTile& right, const Tile& out) {
  HWY_DYNAMIC_DISPATCH(multiply_column)(left_transposed, right, out);
}

void max_plus_column(const ConstTile& left_transposed, const ConstTile& right, const Tile& out) {
  HWY_DYNAMIC_DISPATCH(max_plus_column)(left_transposed, right, out);
}

void add_weighted_inner_products(ConstTile left, ConstTile right, ConstTile weights, Tile out) {
  HWY_DYNAMIC_DISPATCH(add_weighted_inner_products)(left, right, weights, out);
}

void add_inner_products(ConstTile left, ConstTile right, Tile out) {
  thread_local std::vector<double> ones;
  if (ones.size() < out.columns) ones.resize(out.columns, 1);
  add_weighted_inner_products(left, right, {ones.data(), out.rows, out.columns, 0}, out);
}

}  // namespace baum
#endif
