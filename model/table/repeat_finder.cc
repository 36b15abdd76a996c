#include "model/table/repeat_finder.h"

#include <algorithm>
#include <array>
#include <bit>

// This code needs the vector width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/table/repeat_finder.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/base/keep_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

using FullSlots = hn::CappedTag<uint32_t, 16>;
using Keys = hn::CappedTag<uint16_t, 32>;
constexpr size_t kFullSlotLanes = hn::MaxLanes(FullSlots());
constexpr size_t kKeyLanes = hn::MaxLanes(Keys());

HWY_INLINE bool RepeatsLater(const uint32_t* slots, size_t at, size_t end) {
  const FullSlots d;
  const auto slot = hn::Set(d, slots[at]);
  for (size_t i = at + 1; i < end; i += kFullSlotLanes) {
    const uint64_t same = BitsOf(d, hn::Eq(hn::LoadU(d, slots + i), slot));
    if (same != 0) return i + std::countr_zero(same) < end;
  }
  return false;
}

// Writes a 16-bit key for each slot. The keys are salted by row, so that equal
// slots in neighbouring rows do not match.
HWY_INLINE void WriteKeys(const FeatureRows& in, const uint32_t* slots,
                          size_t widest, uint16_t* keys) {
  const hn::RebindToSigned<FullSlots> d;
  const hn::Rebind<uint16_t, FullSlots> halves;
  const uint32_t* const offsets = in.offsets.data();
  auto salt = hn::Zero(d);
  for (size_t r = 0, rows = in.rows(); r < rows; ++r) {
    // Overrunning into the next row keeps the loop's branch predictable.
    for (size_t i = offsets[r], end = i + widest; i < end;
         i += kFullSlotLanes) {
      const auto key =
          hn::Xor(hn::BitCast(d, hn::LoadU(FullSlots(), slots + i)), salt);
      hn::StoreU(hn::DemoteTo(halves, hn::And(key, hn::Set(d, 0xFFFF))), halves,
                 keys + i);
    }
    salt = hn::Add(salt, hn::Set(d, 0x9E37));
  }
}

// Compares each key with the `widest` keys after it, ignoring row boundaries,
// and then verifies the matches. Loads that span cache lines are expensive, so
// each loaded vector is compared at four offsets.
HWY_INLINE void FindInNarrowRows(const FeatureRows& in, const uint32_t* slots,
                                 size_t widest, RepeatFinder& finder) {
  constexpr size_t kStep = 4;
  const Keys d;
  const size_t end = kStep + in.hashes.size();
  uint16_t* const keys = finder.keys.Room(end);
  std::fill_n(keys, kStep, 0);
  WriteKeys(in, slots, widest, keys + kStep);
  const uint32_t* row_end = in.offsets.data();
  uint64_t matches = 0;  // A bit for each key from i on.
  for (size_t i = 0; i < end; i += kKeyLanes, matches >>= kKeyLanes) {
    const auto own0 = hn::LoadU(d, keys + i);
    const auto own1 = hn::LoadU(d, keys + i + 1);
    const auto own2 = hn::LoadU(d, keys + i + 2);
    const auto own3 = hn::LoadU(d, keys + i + 3);
    auto min0 = hn::Set(d, 1);
    auto min1 = min0;
    auto min2 = min0;
    auto min3 = min0;
    for (size_t at = i + kStep; at < i + widest + kStep - 1; at += kStep) {
      const auto later = hn::LoadU(d, keys + at);
      min0 = hn::Min(min0, hn::Xor(own0, later));
      min1 = hn::Min(min1, hn::Xor(own1, later));
      min2 = hn::Min(min2, hn::Xor(own2, later));
      min3 = hn::Min(min3, hn::Xor(own3, later));
    }
    const auto zeros = [&](hn::Vec<Keys> min)
                           HWY_ATTR { return hn::Eq(min, hn::Zero(d)); };
    if (matches == 0 && hn::AllFalse(d, zeros(hn::Min(hn::Min(min0, min1),
                                                      hn::Min(min2, min3)))))
      continue;
    matches |= BitsOf(d, zeros(min0)) | BitsOf(d, zeros(min1)) << 1 |
               BitsOf(d, zeros(min2)) << 2 | BitsOf(d, zeros(min3)) << 3;
    for (uint64_t left = matches & ((uint64_t{1} << kKeyLanes) - 1); left != 0;
         left &= left - 1) {
      const size_t key = i + std::countr_zero(left);
      if (key < kStep || key >= end) continue;
      const size_t at = key - kStep;
      while (*row_end <= at) ++row_end;
      if (RepeatsLater(slots, at, *row_end))
        finder.repeats.Add(static_cast<uint32_t>(at));
    }
  }
}

// Writes the indices in a row whose slots may occur again, in decreasing order,
// and returns the end of the output. It is not inlined, so that its loop's
// variables stay in registers.
HWY_NOINLINE uint32_t* FilterRow(const uint32_t* slots, size_t begin,
                                 size_t end, RepeatFilter::Pass filter,
                                 uint32_t* candidates) {
  const auto look = [&](size_t at, uint32_t slot) HWY_ATTR {
    if (filter.MayRepeat(slot)) [[unlikely]]
      *candidates++ = static_cast<uint32_t>(at);
  };
  // Several loads go before their stores; see docs/architecture.md.
  constexpr size_t kStep = 6;
  size_t i = end;
  for (; i >= begin + kStep; i -= kStep) {
    std::array<uint32_t, kStep> some;
#pragma GCC unroll 6
    for (size_t k = 0; k < kStep; ++k) {
      uint32_t slot = slots[i - 1 - k];
      asm("" : "+r"(slot));  // Prevents vectorization.
      some[k] = slot;
    }
#pragma GCC unroll 6
    for (size_t k = 0; k < kStep; ++k) look(i - 1 - k, some[k]);
  }
  for (; i > begin; --i) look(i - 1, slots[i - 1]);
  return candidates;
}

HWY_INLINE void FindInWideRow(const uint32_t* slots, size_t begin, size_t end,
                              RepeatFinder& finder) {
  if (end - begin > kMaxSearchedFeatures)
    return finder.repeats.Add(static_cast<uint32_t>(begin));
  std::array<uint32_t, kMaxSearchedFeatures> candidates;
  const uint32_t* next =
      FilterRow(slots, begin, end, finder.filter.StartRow(), candidates.data());
  while (next != candidates.data()) {
    if (RepeatsLater(slots, *--next, end)) finder.repeats.Add(*next);
  }
}

void FindRepeats(const FeatureRows& in, uint32_t shift,
                 uint32_t* HWY_RESTRICT slots, RepeatFinder& finder) {
  const uint64_t* HWY_RESTRICT const hashes = in.hashes.data();
  for (size_t i = 0, count = in.hashes.size(); i < count; ++i)
    slots[i] = static_cast<uint32_t>(hashes[i] >> shift);
  uint32_t widest = 0;
  for (size_t r = 0; r < in.rows(); ++r)
    widest = std::max(widest, in.offsets[r + 1] - in.offsets[r]);
  finder.repeats.Clear();
  if (widest <= 3 * kKeyLanes)
    return FindInNarrowRows(in, slots, widest, finder);
  for (size_t r = 0; r < in.rows(); ++r)
    FindInWideRow(slots, in.offsets[r], in.offsets[r + 1], finder);
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(FindRepeats);

void RepeatFinder::Find(const FeatureRows& in, uint32_t shift,
                        uint32_t* slots) {
  HWY_DYNAMIC_DISPATCH(FindRepeats)(in, shift, slots, *this);
}

}  // namespace ftrl
#endif
