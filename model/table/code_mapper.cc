#include "model/table/code_mapper.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <tuple>

#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/table/code_mapper.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/base/keep_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

constexpr size_t kSide = 8;
constexpr size_t kTileRows = CodeMapper::kTileRows;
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

// Writes the entries of kTileRows rows to `tile`, `width` to a row. Returns the
// index of the first row with a shared slot, or else kTileRows. The rows past
// the end of the block are garbage.
HWY_INLINE size_t LookUpTile(const CodedRows& block, const uint32_t* entries,
                             size_t first, size_t width, uint32_t* tile) {
  EightEntries flags[kTileRows / kSide] = {};
  for (size_t field = 0; field < width; field += kSide) {
    // With eight fields in one loop, the compiler would spill every entry.
    EightEntries columns[kSide][kTileRows / kSide];
    // The lanes past the last field are marked as absent.
    EightEntries padding = {};
#pragma GCC unroll 1
    for (size_t k = 0; k < kSide; ++k) {
      if (field + k >= block.fields()) {
        padding[k] = CodeMapper::kAbsent;
        std::memset(columns[k], 0, sizeof(columns[k]));
        continue;
      }
      const uint16_t* c = block.CodesOf(field + k) + first;
      const uint32_t* const t = entries + block.starts[field + k];
      // There are more fields than the hardware prefetcher can track.
      __builtin_prefetch(c + kTileRows);
      __builtin_prefetch(c + kTileRows + 32);
#pragma GCC unroll 1
      for (EightEntries& line : columns[k]) {
        line = EightEntries{t[c[0]], t[c[1]], t[c[2]], t[c[3]],
                            t[c[4]], t[c[5]], t[c[6]], t[c[7]]};
        c += kSide;
      }
    }
    for (size_t r = 0; r < kTileRows; r += kSide) {
      Square square;
      FTRL_EACH_SIDE(k) {
        square.lines[k] = columns[k][r / kSide];
        flags[r / kSide] |= square.lines[k];
      }
      square = Transposed(square);
      FTRL_EACH_SIDE(k) {
        const EightEntries line = square.lines[k] | padding;
        std::memcpy(tile + (r + k) * width + field, &line, sizeof(line));
      }
    }
  }
  size_t clean = 0;
  while (clean < kTileRows &&
         (flags[clean / kSide][clean % kSide] & CodeMapper::kShared) == 0)
    ++clean;
  return clean;
}

size_t AddTile(const CodedRows& block, const uint32_t* entries, size_t first,
               Buffer<uint32_t>& scratch, SlotRows& out) {
  const hn::CappedTag<uint32_t, kSide> d;
  const hn::RebindToSigned<decltype(d)> signs;
  constexpr size_t kLanes = hn::MaxLanes(d);
  constexpr size_t kAtOnce = 8;
  const size_t width = hwy::RoundUpTo(block.fields(), kSide);
  const size_t vectors = kTileRows * width / kLanes;
  uint32_t* const tile = scratch.Room(kTileRows * width + vectors);
  uint32_t* const counts = tile + kTileRows * width;
  const size_t rows = std::min(LookUpTile(block, entries, first, width, tile),
                               block.rows - first);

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
  return rows;
}

#undef FTRL_EACH_SIDE

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(AddTile);

bool CodeMapper::Start(const CodedRows& block) {
  // A tile looks up garbage codes past the end of the block.
  constexpr size_t kAnyCode = size_t{1} << 16;
  if (uint64_t{1} << bits_ > kShared || block.fields() == 0) return false;
  block_ = &block;
  const size_t size = block.dictionaries.size();
  entries_.Clear();
  uint32_t* __restrict const entries = entries_.Room(size + kAnyCode);
  const uint64_t* __restrict const hashes = block.dictionaries.data();
  const uint32_t shift = 64 - bits_;
  for (size_t i = 0; i < size; ++i)
    entries[i] = static_cast<uint32_t>(hashes[i] >> shift);
  entries_.Keep(size);
  for (const size_t start : block.starts) entries[start] = kAbsent;
  return FlagSharedSlots() <= block.rows / 32;
}

size_t CodeMapper::FlagSharedSlots() {
  // Two bit sets, keyed by the low bits of a slot, narrow down the entries. The
  // second is small, since it gets few.
  constexpr size_t kSecondWords = 2048;
  seen_.assign(std::bit_ceil(entries_.size() / 2 + 1), 0);
  seen_again_.assign(kSecondWords, 0);
  uint64_t* const seen = seen_.data();
  uint64_t* const again = seen_again_.data();
  const size_t mask = seen_.size() - 1;
  const auto bit = [](uint32_t entry) { return uint64_t{1} << entry % 64; };
  for (const uint32_t entry : entries_) {
    uint64_t& word = seen[entry / 64 & mask];
    if ((word & bit(entry)) != 0) [[unlikely]]
      again[entry / 64 % kSecondWords] |= bit(entry);
    word |= bit(entry);
  }
  // Each is a slot, a code and an index in `entries_`.
  std::vector<std::tuple<uint32_t, uint32_t, size_t>> suspects;
  for (size_t field = 0; field < block_->fields(); ++field) {
    const size_t start = block_->starts[field];
    const size_t end = field + 1 < block_->fields() ? block_->starts[field + 1]
                                                    : entries_.size();
    const uint32_t* const entries = entries_.data();
    for (size_t i = start + 1; i < end; ++i) {
      if ((again[entries[i] / 64 % kSecondWords] & bit(entries[i])) != 0)
          [[unlikely]]
        suspects.emplace_back(entries[i], i - start, i);
    }
  }
  std::ranges::sort(suspects);
  size_t flagged = 0;
  for (size_t k = 1; k < suspects.size(); ++k) {
    if (std::get<0>(suspects[k]) != std::get<0>(suspects[k - 1])) continue;
    entries_[std::get<2>(suspects[k])] |= kShared;
    ++flagged;
  }
  return flagged;
}

size_t CodeMapper::Add(size_t first, SlotRows& out) {
  const size_t rows = HWY_DYNAMIC_DISPATCH(AddTile)(*block_, entries_.data(),
                                                    first, tile_, out);
  if (!out.values.empty()) out.values.Fill(out.slots.size(), 1);
  return rows;
}

}  // namespace ftrl
#endif
