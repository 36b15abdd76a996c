#include "model/table/column_mapper.h"

#include <array>
#include <bit>
#include <cstring>

#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/table/column_mapper.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/base/keep_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

constexpr size_t kSide = 8;
constexpr size_t kTileRows = FeatureColumns::kMaxRows;
// An entry is a slot or, where there is no feature, this bit plus the field.
constexpr uint32_t kAbsent = uint32_t{1} << 31;
using EightEntries = uint32_t __attribute__((vector_size(32)));

#define FTRL_EACH_SIDE(k) \
  _Pragma("GCC unroll 8") for (size_t k = 0; (k) < kSide; ++(k))

struct Square {
  EightEntries lines[kSide];
};

HWY_INLINE Square Transposed(const Square& in) {
  Square pairs;
  Square fours;
  Square out;
  FTRL_EACH_SIDE(k) {
    const EightEntries a = in.lines[k & 6];
    const EightEntries b = in.lines[k | 1];
    pairs.lines[k] =
        k % 2 == 0 ? __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13)
                   : __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
  }
  FTRL_EACH_SIDE(k) {
    const EightEntries a = pairs.lines[(k & 4) + k / 2 % 2];
    const EightEntries b = pairs.lines[(k & 4) + k / 2 % 2 + 2];
    fours.lines[k] =
        k % 2 == 0 ? __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13)
                   : __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
  }
  FTRL_EACH_SIDE(k) {
    const EightEntries a = fours.lines[k & 3];
    const EightEntries b = fours.lines[k | 4];
    out.lines[k] =
        k < 4 ? __builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11)
              : __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
  }
  return out;
}

// Writes the entries of `width` columns, of which those past the last field are
// empty, and the low 16 bits of each entry as its key.
HWY_INLINE void WriteEntries(const FeatureColumns& in, uint32_t bits,
                             size_t width, uint32_t* HWY_RESTRICT entries,
                             uint16_t* HWY_RESTRICT keys) {
  alignas(64) static constexpr std::array<uint64_t, kTileRows> kEmpty = {};
  const size_t fields = in.single_fields.size();
  for (uint32_t field = 0; field < width; ++field) {
    const uint64_t* HWY_RESTRICT const hashes =
        field < fields ? in.Singles(field) : kEmpty.data();
    for (size_t r = 0; r < kTileRows; ++r) {
      const auto slot = static_cast<uint32_t>(hashes[r] >> (64 - bits));
      const uint32_t entry = hashes[r] == 0 ? kAbsent | field : slot;
      *entries++ = entry;
      *keys++ = static_cast<uint16_t>(entry);
    }
  }
}

// Returns a mask of the rows in which two columns have the same key. Columns
// are taken two at a time, to halve the loads, so their number must be even.
HWY_INLINE uint64_t RowsWithEqualKeys(const uint16_t* keys, size_t columns) {
  const hn::CappedTag<uint16_t, 32> d;
  constexpr size_t kLanes = hn::MaxLanes(d);
  const uint16_t* const end = keys + columns * kTileRows;
  uint64_t rows = 0;
  for (size_t r = 0; r < kTileRows; r += 2 * kLanes) {
    // The least differences so far, for two vectors of rows.
    auto low = hn::Set(d, 1);
    auto high = low;
    for (const uint16_t* a = keys + r; a < end; a += 2 * kTileRows) {
      const auto low0 = hn::Load(d, a);
      const auto high0 = hn::Load(d, a + kLanes);
      const auto low1 = hn::Load(d, a + kTileRows);
      const auto high1 = hn::Load(d, a + kTileRows + kLanes);
      low = hn::Min(low, hn::Xor(low0, low1));
      high = hn::Min(high, hn::Xor(high0, high1));
      for (const uint16_t* b = a + 2 * kTileRows; b < end; b += kTileRows) {
        const auto lows = hn::Load(d, b);
        const auto highs = hn::Load(d, b + kLanes);
        low = hn::Min(low, hn::Min(hn::Xor(low0, lows), hn::Xor(low1, lows)));
        high = hn::Min(high,
                       hn::Min(hn::Xor(high0, highs), hn::Xor(high1, highs)));
      }
    }
    rows |= (BitsOf(d, hn::Eq(low, hn::Zero(d))) |
             BitsOf(d, hn::Eq(high, hn::Zero(d))) << kLanes)
            << r;
  }
  return rows;
}

HWY_INLINE bool RepeatsAnEntry(const uint32_t* row, size_t width) {
  const hn::CappedTag<uint32_t, kSide> d;
  size_t matches = 0;  // Each entry matches itself.
  for (size_t b = 0; b < width; b += hn::MaxLanes(d)) {
    const auto some = hn::Load(d, row + b);
    for (size_t a = 0; a < width; ++a)
      matches += hn::CountTrue(d, hn::Eq(some, hn::Set(d, row[a])));
  }
  return matches > width;
}

HWY_INLINE void WriteRows(const uint32_t* columns, size_t width,
                          uint32_t* rows) {
  for (size_t field = 0; field < width; field += kSide) {
    for (size_t r = 0; r < kTileRows; r += kSide) {
      Square square;
      FTRL_EACH_SIDE(k) {
        std::memcpy(&square.lines[k], columns + (field + k) * kTileRows + r,
                    sizeof(EightEntries));
      }
      square = Transposed(square);
      FTRL_EACH_SIDE(k) {
        std::memcpy(rows + (r + k) * width + field, &square.lines[k],
                    sizeof(EightEntries));
      }
    }
  }
}

// Appends `rows` rows of `width` entries to `out`, without the absent ones.
// `counts` is scratch space, with room for as many items as a tile has entries.
HWY_INLINE void AppendPresent(const uint32_t* tile, size_t rows, size_t width,
                              uint32_t* counts, SlotRows& out) {
  const hn::CappedTag<uint32_t, kSide> d;
  const hn::RebindToSigned<decltype(d)> signs;
  constexpr size_t kLanes = hn::MaxLanes(d);
  constexpr size_t kAtOnce = 8;
  uint32_t* const slots = out.slots.Room(kTileRows * width);
  uint32_t count = 0;
  // A group of loads goes before its stores; see docs/architecture.md.
  for (size_t i = 0; i < rows * width / kLanes; i += kAtOnce) {
    hn::Vec<decltype(d)> kept[kAtOnce];
    std::array<uint32_t, kAtOnce> sizes;
    FTRL_EACH_SIDE(k) {
      const auto line = hn::LoadU(d, tile + (i + k) * kLanes);
      const uint64_t present =
          BitsOf(signs, hn::Gt(hn::BitCast(signs, line), hn::Set(signs, -1)));
      kept[k] = KeepLanes(d, line, present);
      sizes[k] = std::popcount(present);
    }
    FTRL_EACH_SIDE(k) {
      hn::StoreU(kept[k], d, slots + count);
      counts[i + k] = count += sizes[k];
    }
  }
  const auto before = static_cast<uint32_t>(out.slots.size());
  uint32_t* const offsets = out.offsets.Room(rows);
  for (size_t r = 0; r < rows; ++r)
    offsets[r] = before + counts[(r + 1) * width / kLanes - 1];
  out.offsets.Keep(rows);
  out.slots.Keep(out.offsets.back() - before);
}

bool MapColumns(const ColumnRows& in, uint32_t bits,
                Buffer<uint32_t>& entry_scratch, Buffer<uint16_t>& key_scratch,
                SlotRows& out) {
  const size_t fields = in.columns->single_fields.size();
  const size_t width = hwy::RoundUpTo(fields, kSide);
  const size_t entries = kTileRows * width;
  uint32_t* const columns = CacheAligned(entry_scratch.Room(2 * entries));
  uint32_t* const rows = columns + entries;
  uint16_t* const keys = CacheAligned(key_scratch.Room(entries));
  WriteEntries(*in.columns, bits, width, columns, keys);
  WriteRows(columns, width, rows);
  for (uint64_t suspects = RowsWithEqualKeys(keys, hwy::RoundUpTo(fields, 2));
       suspects != 0; suspects &= suspects - 1) {
    const size_t r = std::countr_zero(suspects);
    if (r >= in.begin && r < in.end && RepeatsAnEntry(rows + r * width, width))
      return false;
  }
  AppendPresent(rows + in.begin * width, in.size(), width, columns, out);
  return true;
}

#undef FTRL_EACH_SIDE

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(MapColumns);

bool ColumnMapper::Add(const ColumnRows& rows, SlotRows& out) {
  const FeatureColumns& columns = *rows.columns;
  const size_t fields = columns.single_fields.size();
  if (bits_ >= kMaxLocalBits || fields == 0 || fields > kMaxFields ||
      !columns.list_fields.empty() || !columns.numeric_fields.empty() ||
      !HWY_DYNAMIC_DISPATCH(MapColumns)(rows, bits_, entries_, keys_, out))
    return false;
  if (!out.values.empty()) out.values.Fill(out.slots.size(), 1);
  return true;
}

}  // namespace ftrl
#endif
