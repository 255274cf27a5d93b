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

/// A table larger than this is not in a near cache, and its rows are asked for some keys early.
constexpr std::size_t near_values = 1 << 16;
constexpr std::size_t prefetch_distance = 8;

template <typename RowOf>
HWY_INLINE void prefetch_rows(Keys keys, std::size_t first, std::size_t count, const RowOf& row_of,
                              std::size_t entries) {
  for (std::size_t n = first; n < std::min(first + count, keys.size()); ++n) {
    for (std::size_t entry = 0; entry < entries; entry += widest_vector)
      __builtin_prefetch(row_of(keys[n]) + entry);
  }
}

/// With few keys, each entry's values fit in `parts` vectors, and looking up is a shuffle of each.
template <std::size_t parts>
HWY_INLINE void fill_by_shuffling(const ConstTile by_entry, std::int32_t first_key, Keys keys,
                                  const Tile out) {
  const Wide d;
  const hn::RebindToSigned<Wide> wide;
  const hn::Rebind<std::int32_t, Wide> narrow;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  for (std::size_t n = 0; n < keys.size(); n += lanes) {
    const auto rows =
        hn::PromoteTo(wide, hn::Sub(hn::LoadU(narrow, &keys[n]), hn::Set(narrow, first_key)));
    const auto places = hn::IndicesFromVec(d, hn::And(rows, hn::Set(wide, lanes - 1)));
    const auto is_in_first = hn::RebindMask(d, hn::Lt(rows, hn::Set(wide, lanes)));
    for (std::size_t entry = 0; entry < out.rows; ++entry) {
      auto found = hn::TableLookupLanes(hn::LoadU(d, &by_entry(entry, 0)), places);
      if constexpr (parts == 2) {
        found = hn::IfThenElse(is_in_first, found,
                               hn::TableLookupLanes(hn::LoadU(d, &by_entry(entry, lanes)), places));
      }
      hn::StoreU(found, d, &out(entry, n));
    }
  }
}

/// `count` entries, from `top` on, of as many rows as fill a vector.
template <std::size_t count, typename D>
HWY_INLINE hn::Vec<D> load_rows(D d, const double* const* rows, std::size_t top) {
  if constexpr (hn::MaxLanes(D()) == count) {
    return hn::LoadU(d, rows[0] + top);
  } else {
#if HWY_TARGET != HWY_SCALAR
    const hn::Half<D> half;
    return hn::Combine(d, load_rows<count>(half, rows + hn::MaxLanes(half) / count, top),
                       load_rows<count>(half, rows, top));
#endif
  }
}

/// Entries from `top` on, `count` at a time and then fewer.
template <std::size_t count>
HWY_INLINE void fill_entries(const double* const* rows, const Tile& out, std::size_t top,
                             std::size_t n) {
  const Wide d;
  for (; top + count <= out.rows; top += count) {
    hn::Vec<Wide> entries[count];
    BAUM_UNROLL for (std::size_t v = 0; v < count; ++v) entries[v] =
        load_rows<count>(d, rows + v * (hn::MaxLanes(d) / count), top);
    deal_out(d, entries);
    BAUM_UNROLL for (std::size_t v = 0; v < count; ++v) hn::StoreU(entries[v], d, &out(top + v, n));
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
  if (by_entry.rows > 0 && by_key.rows <= lanes) {
    fill_by_shuffling<1>(by_entry, first_key, keys.first(whole), out);
  } else if (by_entry.rows > 0 && by_key.rows <= 2 * lanes) {
    fill_by_shuffling<2>(by_entry, first_key, keys.first(whole), out);
  } else {
    const bool is_far = by_key.rows * by_key.columns > near_values;
    for (std::size_t n = 0; n < whole; n += lanes) {
      const double* rows[lanes];
      BAUM_UNROLL for (std::size_t v = 0; v < lanes; ++v) rows[v] = row_of(keys[n + v]);
      if (is_far) prefetch_rows(keys, n + prefetch_distance, lanes, row_of, out.rows);
      fill_entries<std::min<std::size_t>(lanes, 4)>(rows, out, 0, n);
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
                                deal_out(d, square);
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
  if (by_key_.rows() > 2 * widest_vector + 1) return;
  by_entry_ = Matrix(by_key_.columns(), 3 * widest_vector);
  transpose(by_key_.tile(), by_entry_.tile());
}

void Lookup::fill(std::span<const std::int32_t> keys, const Tile& out, bool uses_first_row) const {
  const std::size_t skipped = uses_first_row ? 0 : 1;
  HWY_DYNAMIC_DISPATCH(look_up)
  (by_key_.tile().band(skipped, by_key_.rows() - skipped),
   by_entry_.empty() ? ConstTile() : by_entry_.tile().slice(skipped, 0),
   first_key_ + static_cast<std::int32_t>(skipped), keys, out);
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
