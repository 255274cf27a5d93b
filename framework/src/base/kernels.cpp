#include "baum/base/kernels.hpp"

#include <array>
#include <limits>
#include <numbers>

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

template <typename Combine>
HWY_INLINE void combine_entries(const ConstTile left, const ConstTile right, const Tile out,
                                const Combine& combine) {
  for (std::size_t row = 0; row < out.rows; ++row) {
    for_each_vector(out.columns, [&](auto d, std::size_t n) BAUM_KERNEL_LAMBDA {
      hn::StoreU(combine(hn::LoadU(d, &left(row, n)), hn::LoadU(d, &right(row, n))), d,
                 &out(row, n));
    });
  }
}

void multiply_entries(const ConstTile left, const ConstTile right, const Tile out) {
  combine_entries(left, right, out,
                  [](auto a, auto b) BAUM_KERNEL_LAMBDA { return hn::Mul(a, b); });
}

void add_entries(const ConstTile left, const ConstTile right, const Tile out) {
  combine_entries(left, right, out,
                  [](auto a, auto b) BAUM_KERNEL_LAMBDA { return hn::Add(a, b); });
}

void max_entries(const ConstTile left, const ConstTile right, const Tile out) {
  combine_entries(left, right, out,
                  [](auto a, auto b) BAUM_KERNEL_LAMBDA { return hn::Max(a, b); });
}

void divide_entries(const ConstTile left, const ConstTile right, double least, const Tile out) {
  for (std::size_t row = 0; row < out.rows; ++row) {
    for_each_vector(out.columns, [&](auto d, std::size_t n) BAUM_KERNEL_LAMBDA {
      const auto divisor = hn::LoadU(d, &right(row, n));
      const auto quotient = hn::Div(hn::LoadU(d, &left(row, n)), divisor);
      hn::StoreU(hn::IfThenElseZero(hn::Ge(divisor, hn::Set(d, least)), quotient), d, &out(row, n));
    });
  }
}

void find_greatest_rows(const ConstTile table, std::int32_t* rows) {
  for_each_vector(table.columns, [&]<typename D>(D d, std::size_t n) BAUM_KERNEL_LAMBDA {
    auto best = hn::LoadU(d, &table(0, n));
    auto best_row = hn::Zero(d);
    for (std::size_t row = 1; row < table.rows; ++row) {
      const auto value = hn::LoadU(d, &table(row, n));
      best_row =
          hn::IfThenElse(hn::Gt(value, best), hn::Set(d, static_cast<double>(row)), best_row);
      best = hn::Max(best, value);
    }
    const hn::Rebind<std::int32_t, D> narrow;
    hn::StoreU(hn::DemoteTo(narrow, best_row), narrow, rows + n);
  });
}

void normalise_columns(const ConstTile table, const Tile out) {
  for_each_vector(table.columns, [&](auto d, std::size_t n) BAUM_KERNEL_LAMBDA {
    auto total = hn::Zero(d);
    for (std::size_t row = 0; row < table.rows; ++row)
      total = hn::Add(total, hn::LoadU(d, &table(row, n)));
    total = hn::IfThenElse(hn::Gt(total, hn::Zero(d)), total, hn::Set(d, 1.0));
    for (std::size_t row = 0; row < table.rows; ++row)
      hn::StoreU(hn::Div(hn::LoadU(d, &table(row, n)), total), d, &out(row, n));
  });
}

void add_rows(const ConstTile& table, double* totals) {
  for_each_vector(table.columns, [&](auto d, std::size_t first) BAUM_KERNEL_LAMBDA {
    auto total = hn::Zero(d);
    for (std::size_t row = 0; row < table.rows; ++row)
      total = hn::Add(total, hn::LoadU(d, &table(row, first)));
    hn::StoreU(hn::Add(total, hn::LoadU(d, totals + first)), d, totals + first);
  });
}

/// Calls `put(d, row, column, mantissa, exponent)` with the exponential of each shifted entry. The
/// library's Exp would join the two parts, and lose what is below the range of a double.
template <typename Put>
HWY_INLINE void split_exponentials(Tile table, double* shifts, const Put& put) {
  // The series of exp, which is exact to rounding within ln(2) / 2 of 0.
  constexpr auto series = [] {
    std::array<double, 13> terms{1};
    for (std::size_t n = 1; n < terms.size(); ++n) terms[n] = terms[n - 1] / static_cast<double>(n);
    return terms;
  }();
  // ln 2 in two parts, the first so short that its multiples are exact.
  constexpr double ln2_high = 0x1.62e42p-1;
  constexpr double ln2_low = 0x1.fdf473de6af28p-22;
  for_each_group<4>(table.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    const auto at = [&](std::size_t row, std::size_t v) BAUM_KERNEL_LAMBDA {
      return hn::LoadU(G::d, &table(row, first + v * G::lanes));
    };
    // A finite shift keeps a column of log_zero from turning into NaN.
    typename G::Vector tops[G::count];
    BAUM_UNROLL for (auto& top : tops) top = hn::Set(G::d, std::numeric_limits<double>::lowest());
    for (std::size_t row = 0; row < table.rows; ++row) {
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) tops[v] = hn::Max(tops[v], at(row, v));
    }
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      hn::StoreU(tops[v], G::d, shifts + first + v * G::lanes);
    }
    for (std::size_t row = 0; row < table.rows; ++row) {
      typename G::Vector exponents[G::count];
      typename G::Vector rests[G::count];
      typename G::Vector sums[G::count];
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        const auto x = hn::Sub(at(row, v), tops[v]);
        exponents[v] = hn::Round(hn::Mul(x, hn::Set(G::d, std::numbers::log2e)));
        const auto rest = hn::NegMulAdd(exponents[v], hn::Set(G::d, ln2_low),
                                        hn::NegMulAdd(exponents[v], hn::Set(G::d, ln2_high), x));
        // Far out, or at log_zero, the exponent is all that there is to say.
        rests[v] = hn::IfThenElseZero(hn::Lt(hn::Abs(rest), hn::Set(G::d, 0.5)), rest);
        sums[v] = hn::Set(G::d, series.back());
      }
      BAUM_UNROLL for (std::size_t n = 2; n <= series.size(); ++n) {
        BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
          sums[v] = hn::MulAdd(sums[v], rests[v], hn::Set(G::d, series[series.size() - n]));
        }
      }
      BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
        put(G::d, row, first + v * G::lanes, sums[v], exponents[v]);
      }
    }
  });
}

void exponentiate_whole(Tile table, double* shifts) {
  split_exponentials(
      table, shifts,
      [&](auto d, std::size_t row, std::size_t n, auto mantissa, auto exponent) BAUM_KERNEL_LAMBDA {
        hn::StoreU(hn::Mul(mantissa, power_of_two(d, exponent)), d, &table(row, n));
      });
}

void exponentiate_in_parts(Tile table, double* shifts, Tile exponents) {
  split_exponentials(table, shifts,
                     [&](auto d, std::size_t row, std::size_t n, auto mantissa, auto exponent)
                         BAUM_KERNEL_LAMBDA {
                           hn::StoreU(mantissa, d, &table(row, n));
                           hn::StoreU(exponent, d, &exponents(row, n));
                         });
}

void take_logarithms(Tile table) {
  for (std::size_t row = 0; row < table.rows; ++row) {
    for_each_vector(table.columns, [&](auto d, std::size_t n) BAUM_KERNEL_LAMBDA {
      const auto x = hn::LoadU(d, &table(row, n));
      // The library's Log is finite at both ends.
      const auto inside = hn::IfThenElse(hn::Lt(x, hn::Set(d, -log_zero)), hn::Log(d, x), x);
      hn::StoreU(hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Set(d, log_zero), inside), d,
                 &table(row, n));
    });
  }
}

Extent extent_of(std::span<const double> values) {
  Extent extent;
  // Few runs hold a new extreme, and only those are looked at value by value.
  for_each_group<16>(values.size(), [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
    const auto least = hn::Set(G::d, extent.least);
    const auto most = hn::Set(G::d, extent.most);
    auto is_inside = hn::Eq(least, least);
    BAUM_UNROLL for (std::size_t v = 0; v < G::count; ++v) {
      const auto x = hn::LoadU(G::d, &values[first + v * G::lanes]);
      is_inside = hn::And(is_inside, hn::And(hn::Ge(x, least), hn::Le(x, most)));
    }
    if (hn::AllTrue(G::d, is_inside)) return;
    for (const double x : values.subspan(first, G::count * G::lanes))
      extent = {std::min(extent.least, x), std::max(extent.most, x), extent.has_nan || x != x};
  });
  return extent;
}

bool is_below_infinity(ConstTile table) {
  bool is_below = true;
  for (std::size_t row = 0; row < table.rows; ++row) {
    for_each_group<8>(table.columns, [&]<typename G>(G, std::size_t first) BAUM_KERNEL_LAMBDA {
      auto total = hn::LoadU(G::d, &table(row, first));
      BAUM_UNROLL for (std::size_t v = 1; v < G::count; ++v) {
        total = hn::Add(total, hn::LoadU(G::d, &table(row, first + v * G::lanes)));
      }
      is_below &= hn::AllTrue(G::d, hn::Lt(total, hn::Set(G::d, -log_zero)));
    });
  }
  return is_below;
}

std::int64_t target() { return HWY_TARGET; }

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(multiply_entries);
HWY_EXPORT(add_entries);
HWY_EXPORT(max_entries);
HWY_EXPORT(normalise_columns);
HWY_EXPORT(divide_entries);
HWY_EXPORT(find_greatest_rows);
HWY_EXPORT(add_rows);
HWY_EXPORT(exponentiate_whole);
HWY_EXPORT(exponentiate_in_parts);
HWY_EXPORT(take_logarithms);
HWY_EXPORT(extent_of);
HWY_EXPORT(is_below_infinity);
HWY_EXPORT(target);

void multiply_entries(const ConstTile& left, const ConstTile& right, const Tile& out) {
  HWY_DYNAMIC_DISPATCH(multiply_entries)(left, right, out);
}

void add_entries(const ConstTile& left, const ConstTile& right, const Tile& out) {
  HWY_DYNAMIC_DISPATCH(add_entries)(left, right, out);
}

void max_entries(const ConstTile& left, const ConstTile& right, const Tile& out) {
  HWY_DYNAMIC_DISPATCH(max_entries)(left, right, out);
}

void divide_entries(const ConstTile& left, const ConstTile& right, double least, const Tile& out) {
  HWY_DYNAMIC_DISPATCH(divide_entries)(left, right, least, out);
}

void find_greatest_rows(const ConstTile& table, std::int32_t* rows) {
  HWY_DYNAMIC_DISPATCH(find_greatest_rows)(table, rows);
}

void normalise_columns(const ConstTile& table, const Tile& out) {
  HWY_DYNAMIC_DISPATCH(normalise_columns)(table, out);
}

void add_rows(const ConstTile& table, double* totals) {
  HWY_DYNAMIC_DISPATCH(add_rows)(table, totals);
}

void exponentiate_columns(Tile table, std::span<double> shifts) {
  HWY_DYNAMIC_DISPATCH(exponentiate_whole)(table, shifts.data());
}

void exponentiate_columns(Tile table, std::span<double> shifts, Tile exponents) {
  HWY_DYNAMIC_DISPATCH(exponentiate_in_parts)(table, shifts.data(), exponents);
}

void take_logarithms(Tile table) { HWY_DYNAMIC_DISPATCH(take_logarithms)(table); }

Extent extent_of(std::span<const double> values) { return HWY_DYNAMIC_DISPATCH(extent_of)(values); }

bool is_below_infinity(ConstTile table) { return HWY_DYNAMIC_DISPATCH(is_below_infinity)(table); }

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
