#include "baum/base/lookup.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/lookup.cpp"
#include <hwy/foreach_target.h>
// Highway's own headers must follow foreach_target.h.
#include <hwy/highway.h>

#include "baum/base/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace baum::HWY_NAMESPACE {

using Keys = std::span<const std::int32_t>;

/// With few keys, each entry's values fit in a vector, and looking up is one shuffle.
void fill_by_shuffling(const ConstTile by_entry, std::int32_t first_key, Keys keys,
                       const Tile out) {
  const Wide d;
  const hn::Rebind<std::int32_t, Wide> narrow;
  for (std::size_t n = 0; n < keys.size(); n += hn::Lanes(d)) {
    const auto rows = hn::Sub(hn::LoadU(narrow, &keys[n]), hn::Set(narrow, first_key));
    const auto places = hn::IndicesFromVec(d, hn::PromoteTo(hn::RebindToSigned<Wide>(), rows));
    for (std::size_t entry = 0; entry < out.rows; ++entry) {
      hn::StoreU(hn::TableLookupLanes(hn::Load(d, &by_entry(entry, 0)), places), d, &out(entry, n));
    }
  }
}

/// Entries `top` to `top + count`. The fewer they are, the more of the transposition falls away.
template <std::size_t count>
HWY_INLINE void fill_entries(const double* const* rows, const Tile& out, std::size_t top,
                             std::size_t n) {
  const Wide d;
  for (; top + count <= out.rows; top += count) {
    constexpr std::size_t size = hn::MaxLanes(Wide());
    hn::Vec<Wide> square[size];
    BAUM_UNROLL for (std::size_t v = 0; v < size; ++v) { square[v] = hn::LoadU(d, rows[v] + top); }
    transpose_square(d, square);
    BAUM_UNROLL for (std::size_t v = 0; v < count; ++v) hn::StoreU(square[v], d, &out(top + v, n));
  }
  if constexpr (count > 1) fill_entries<count / 2>(rows, out, top, n);
}

void look_up(const ConstTile& by_key, const ConstTile& by_entry, std::int32_t first_key, Keys keys,
             const Tile& out_tile) {
  constexpr std::size_t lanes = hn::MaxLanes(Wide());
  const Tile out = in_registers(out_tile);
  const std::size_t whole = keys.size() - keys.size() % lanes;
  const auto row_of = [first_key, table = in_registers(by_key)](std::int32_t key) {
    return &table(key - first_key, 0);
  };
  if (by_key.rows <= lanes) {
    fill_by_shuffling(by_entry, first_key, keys.first(whole), out);
  } else {
    for (std::size_t n = 0; n < whole; n += lanes) {
      const double* rows[lanes];
      BAUM_UNROLL for (std::size_t v = 0; v < lanes; ++v) rows[v] = row_of(keys[n + v]);
      fill_entries<lanes>(rows, out, 0, n);
    }
  }
  for (std::size_t n = whole; n < keys.size(); ++n) {
    for (std::size_t entry = 0; entry < out.rows; ++entry) out(entry, n) = row_of(keys[n])[entry];
  }
}

void add_to_rows(Keys keys, std::int32_t first_key, ConstTile values, Tile sums) {
  for_each_square<double>({0, keys.size(), 0, values.rows},
                          [=]<typename D>(D d, std::size_t n, std::size_t entry)
                              BAUM_KERNEL_LAMBDA {
                                constexpr std::size_t size = hn::MaxLanes(D());
                                hn::Vec<D> square[size];
                                BAUM_UNROLL for (std::size_t v = 0; v < size; ++v) {
                                  square[v] = hn::LoadU(d, &values(entry + v, n));
                                }
                                transpose_square(d, square);
                                BAUM_UNROLL for (std::size_t v = 0; v < size; ++v) {
                                  double* const run = &sums(keys[n + v] - first_key, entry);
                                  hn::StoreU(hn::Add(hn::LoadU(d, run), square[v]), d, run);
                                }
                              });
}

template <typename Value>
void transpose_tile(TileOf<const Value> from, TileOf<Value> to) {
  // A band of rows at a time, so that what is written stays in cache until its line is full.
  constexpr std::size_t band = 64;
  for (std::size_t left = 0; left < from.columns; left += band) {
    transpose_rows<Value>(
        from.rows, std::min(band, from.columns - left),
        [=](std::size_t row) { return &from(row, left); }, &to(left, 0), to.stride);
  }
}

void transpose_reals(ConstTile from, Tile to) { transpose_tile(from, to); }

void transpose_integers(TileOf<const std::int32_t> from, TileOf<std::int32_t> to) {
  transpose_tile(from, to);
}

}  // namespace baum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace baum {

HWY_EXPORT(look_up);
HWY_EXPORT(add_to_rows);
HWY_EXPORT(transpose_reals);
HWY_EXPORT(transpose_integers);

Lookup::Lookup(Matrix rows, std::int32_t first_key)
    : by_key_(std::move(rows)), first_key_(first_key) {
  if (by_key_.rows() > widest_vector) return;
  by_entry_ = Matrix(by_key_.columns(), widest_vector);
  transpose(by_key_.tile(), by_entry_.tile());
}

void Lookup::fill(std::span<const std::int32_t> keys, const Tile& out) const {
  HWY_DYNAMIC_DISPATCH(look_up)(by_key_.tile(), by_entry_.tile(), first_key_, keys, out);
}

void add_to_rows(std::span<const std::int32_t> keys, std::int32_t first_key, ConstTile values,
                 Tile sums) {
  HWY_DYNAMIC_DISPATCH(add_to_rows)(keys, first_key, values, sums);
}

void transpose(ConstTile from, Tile to) { HWY_DYNAMIC_DISPATCH(transpose_reals)(from, to); }

void transpose(TileOf<const std::int32_t> from, TileOf<std::int32_t> to) {
  HWY_DYNAMIC_DISPATCH(transpose_integers)(from, to);
}

}  // namespace baum
#endif
