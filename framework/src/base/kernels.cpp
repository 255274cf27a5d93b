#include "baum/base/kernels.hpp"

#include <limits>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/kernels.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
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
};

struct MaxOfSums {
  static constexpr double zero = log_zero;
  template <typename V>
  static HWY_INLINE V combine(V left, V right, V best) {
    return hn::Max(hn::Add(left, right), best);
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

void multiply(const ConstTile& left, const ConstTile& right, const Tile& out) {
  product<SumOfProducts>(in_registers(left), in_registers(right), in_registers(out));
}

void max_plus(const ConstTile& left, const ConstTile& right, const Tile& out) {
  product<MaxOfSums>(in_registers(left), in_registers(right), in_registers(out));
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

void exponentiate_columns(Tile table, double* shifts) {
  for_each_group<2>(table.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    // A finite shift keeps a column of log_zero from turning into NaN.
    typename G::Vector tops[G::count];
    BAUM_UNROLL for (auto& top : tops) top = hn::Set(G::d, std::numeric_limits<double>::lowest());
    for (std::size_t row = 0; row < table.rows; ++row) {
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        tops[v] = hn::Max(tops[v], hn::LoadU(G::d, &table(row, first + v * G::lanes)));
      }
    }
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      hn::StoreU(tops[v], G::d, shifts + first + v * G::lanes);
    }
    // Exp converts its argument to an integer, so it must be given no infinity.
    const auto gives_zero = hn::Set(G::d, -800.0);
    for (std::size_t row = 0; row < table.rows; ++row) {
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        double* const at = &table(row, first + v * G::lanes);
        const auto shifted = hn::Max(hn::Sub(hn::LoadU(G::d, at), tops[v]), gives_zero);
        hn::StoreU(hn::Exp(G::d, shifted), G::d, at);
      }
    }
  });
}

std::int64_t target() { return HWY_TARGET; }

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(multiply);
HWY_EXPORT(max_plus);
HWY_EXPORT(add_weighted_inner_products);
HWY_EXPORT(exponentiate_columns);
HWY_EXPORT(target);

void multiply(const ConstTile& left, const ConstTile& right, const Tile& out) {
  HWY_DYNAMIC_DISPATCH(multiply)(left, right, out);
}

void max_plus(const ConstTile& left, const ConstTile& right, const Tile& out) {
  HWY_DYNAMIC_DISPATCH(max_plus)(left, right, out);
}

void add_weighted_inner_products(ConstTile left, ConstTile right, ConstTile weights, Tile out) {
  HWY_DYNAMIC_DISPATCH(add_weighted_inner_products)(left, right, weights, out);
}

void exponentiate_columns(Tile table, std::span<double> shifts) {
  HWY_DYNAMIC_DISPATCH(exponentiate_columns)(table, shifts.data());
}

std::string simd_target() { return hwy::TargetName(HWY_DYNAMIC_DISPATCH(target)()); }

#ifdef __SSE__
FlushSubnormals::FlushSubnormals() : saved_(_MM_GET_FLUSH_ZERO_MODE()) {
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
}

FlushSubnormals::~FlushSubnormals() { _MM_SET_FLUSH_ZERO_MODE(saved_); }
#else
FlushSubnormals::FlushSubnormals() = default;

FlushSubnormals::~FlushSubnormals() = default;
#endif

}  // namespace baum
#endif
