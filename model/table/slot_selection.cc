#include "model/table/slot_selection.h"

#include <algorithm>
#include <bit>

// This code needs the vector width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/table/slot_selection.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/base/keep_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

using Slots = hn::CappedTag<uint32_t, 16>;
constexpr size_t kSlotLanes = hn::MaxLanes(Slots());

HWY_INLINE hn::Vec<Slots> Kept(hn::Vec<Slots> lanes, hn::Mask<Slots> keep) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return hn::Compress(lanes, keep);
#else
  return KeepLanes(Slots(), lanes, BitsOf(Slots(), keep));
#endif
}

template <bool kValued>
void Select(const SlotRows& in, RowRange range, SlotRange owned,
            uint32_t origin, SlotRows& out) {
  const Slots d;
  const hn::RebindToFloat<Slots> floats;
  const size_t max_count = in.offsets[range.end] - in.offsets[range.begin];
  const size_t before = out.slots.size();
  out.slots.Room(max_count);
  if (kValued) {
    out.values.Fill(before, 1);
    out.values.Room(max_count);
  }
  uint32_t* const offsets = out.offsets.Room(range.size());
  uint32_t* const slots = out.slots.data();
  float* const values = out.values.data();
  const uint32_t* const in_slots = in.slots.data();
  const float* const in_values = in.values.data();
  const auto first = hn::Set(d, static_cast<uint32_t>(owned.begin));
  const auto last = hn::Set(d, static_cast<uint32_t>(owned.end - 1));
  size_t count = before;
  for (size_t r = range.begin; r < range.end; ++r) {
    const size_t end = owned.size() == 0 ? 0 : in.offsets[r + 1];
    // Several loads go before their stores; see docs/architecture.md.
    constexpr size_t kRun = 4;
    for (size_t i = in.offsets[r]; i < end; i += kRun * kSlotLanes) {
      hn::Vec<Slots> slot_lanes[kRun];   // NOLINT(modernize-avoid-c-arrays)
      hn::Vec<Slots> value_lanes[kRun];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 4
      for (size_t k = 0; k < kRun; ++k) {
        const size_t at = i + k * kSlotLanes;
        slot_lanes[k] = hn::LoadU(d, in_slots + at);
        if (kValued)
          value_lanes[k] = hn::BitCast(d, hn::LoadU(floats, in_values + at));
      }
      const hn::RebindToSigned<Slots> ints;
      const auto left = hn::Set(ints, static_cast<int32_t>(end - i));
#pragma GCC unroll 4
      for (size_t k = 0; k < kRun; ++k) {
        const auto inside =
            hn::RebindMask(d, hn::Lt(hn::Iota(ints, k * kSlotLanes), left));
        const auto keep = hn::And(
            inside, hn::Eq(slot_lanes[k],
                           hn::Min(hn::Max(slot_lanes[k], first), last)));
        hn::StoreU(Kept(hn::Sub(slot_lanes[k], hn::Set(d, origin)), keep), d,
                   slots + count);
        if (kValued)
          hn::StoreU(hn::BitCast(floats, Kept(value_lanes[k], keep)), floats,
                     values + count);
        count += hn::CountTrue(d, keep);
      }
    }
    offsets[r - range.begin] = static_cast<uint32_t>(count);
  }
  out.offsets.Keep(range.size());
  out.slots.Keep(count - before);
  if (kValued) out.values.Keep(count - before);
  if (!out.values.empty()) out.values.Fill(count, 1);
}

void SelectSlots(const SlotRows& in, RowRange range, SlotRange owned,
                 uint32_t origin, SlotRows& out) {
  (in.values.empty() ? Select<false> : Select<true>)(in, range, owned, origin,
                                                     out);
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(SelectSlots);

void SelectSlots(const SlotRows& in, RowRange range, SlotRange owned,
                 uint32_t origin, SlotRows& out) {
  HWY_DYNAMIC_DISPATCH(SelectSlots)(in, range, owned, origin, out);
}

}  // namespace ftrl
#endif
