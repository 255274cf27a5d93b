#include "baum/base/lookup.hpp"

#include <array>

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
constexpr std::int32_t masked_rows = 5;

template <typename Row>
HWY_INLINE void prefetch_rows(const Row& row, std::size_t first, std::size_t end,
                              std::size_t entries) {
  for (std::size_t n = first; n < end; ++n) {
    for (std::size_t entry = 0; entry < entries; entry += widest_vector)
      __builtin_prefetch(row(n) + entry);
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

/// `count` entries, from `top` on, of as many rows from `first` on as fill a vector.
template <std::size_t count, typename D, typename Row>
HWY_INLINE hn::Vec<D> load_rows(D d, const Row& row, std::size_t first, std::size_t top) {
  if constexpr (hn::MaxLanes(D()) == count) {
    return hn::LoadU(d, row(first) + top);
  } else {
#if HWY_TARGET != HWY_SCALAR
    const hn::Half<D> half;
    return hn::Combine(d, load_rows<count>(half, row, first + hn::MaxLanes(half) / count, top),
                       load_rows<count>(half, row, first, top));
#endif
  }
}

/// Entries from `top` on, `count` at a time and then fewer, for the first `keys` columns.
template <std::size_t count, typename Row>
HWY_INLINE void fill_entries(const Row& row, std::size_t keys, const Tile& out, std::size_t top,
                             bool is_far) {
  const Wide d;
  constexpr std::size_t lanes = hn::MaxLanes(Wide());
  const std::size_t end = out.rows - (out.rows - top) % count;
  for (std::size_t n = 0; n < keys && top < end; n += lanes) {
    if (is_far) prefetch_rows(row, n + lanes, std::min(n + 2 * lanes, keys), out.rows);
    for (std::size_t entry = top; entry < end; entry += count) {
      hn::Vec<Wide> entries[count];
      BAUM_UNROLL for (std::size_t v = 0; v < count; ++v) entries[v] =
          load_rows<count>(d, row, n + v * (lanes / count), entry);
      deal_out(d, entries);
      BAUM_UNROLL for (std::size_t v = 0; v < count; ++v)
          hn::StoreU(entries[v], d, &out(entry + v, n));
    }
  }
  if constexpr (count > 1) fill_entries<count / 2>(row, keys, out, end, is_far && top == end);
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
    // All the addresses come first. Found just before their use, they would be waited for.
    std::array<const double*, 256> rows;
    for (std::size_t first = 0; first < whole; first += rows.size()) {
      const std::size_t count = std::min(rows.size(), whole - first);
      for (std::size_t n = 0; n < count; ++n) rows[n] = row_of(keys[first + n]);
      fill_entries<std::min<std::size_t>(lanes, 4)>([&](std::size_t n) { return rows[n]; }, count,
                                                    out.slice(first, count), 0,
                                                    by_key.rows * by_key.columns > near_values);
    }
  }
  for (std::size_t n = whole; n < keys.size(); ++n) {
    for (std::size_t entry = 0; entry < out.rows; ++entry) out(entry, n) = row_of(keys[n])[entry];
  }
}

/// In a tiny table each addition would wait for the one before it, so here each cell takes its own
/// pass over the values. Returns how many keys it has dealt with.
std::size_t add_by_masking(Keys keys, std::int32_t first_key, ConstTile values, Tile sums) {
  const Wide d;
  const hn::RebindToSigned<Wide> wide;
  const hn::Rebind<std::int32_t, Wide> narrow;
  const std::size_t whole = keys.size() - keys.size() % hn::Lanes(d);
  for (std::size_t entry = 0; entry < values.rows; ++entry) {
    hn::Vec<Wide> totals[masked_rows];
    BAUM_UNROLL for (auto& total : totals) total = hn::Zero(d);
    for (std::size_t n = 0; n < whole; n += hn::Lanes(d)) {
      const auto key = hn::PromoteTo(wide, hn::LoadU(narrow, &keys[n]));
      const auto value = hn::LoadU(d, &values(entry, n));
      BAUM_UNROLL for (std::int32_t row = 0; row < masked_rows; ++row) {
        const auto is_own = hn::RebindMask(d, hn::Eq(key, hn::Set(wide, first_key + row)));
        totals[row] = hn::IfThenElse(is_own, hn::Add(totals[row], value), totals[row]);
      }
    }
    BAUM_UNROLL for (std::size_t row = 0; row < masked_rows; ++row) {
      if (row < sums.rows) sums(row, entry) += sum_of_lanes(d, totals[row]);
    }
  }
  return whole;
}

void add_to_rows(Keys keys, std::int32_t first_key, ConstTile values, Tile sums) {
  if (sums.rows * sums.columns > near_values) {
    prefetch_rows([&](std::size_t n) { return &sums(keys[n] - first_key, 0); }, 0, keys.size(),
                  std::min<std::size_t>(sums.columns, 64));
  }
  const bool is_tiny = sums.rows <= masked_rows && 2 * sums.columns < hn::Lanes(Wide());
  const std::size_t done = is_tiny ? add_by_masking(keys, first_key, values, sums) : 0;
  for_each_square<double>({done, keys.size(), 0, values.rows},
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
