// Moves FtrlSlots between the table and SIMD vectors of z and n. It uses plain
// loads and stores, because gather and scatter instructions are microcoded on
// AMD, and slow on Intel since the Downfall mitigation.

// Highway includes this once for each target.
#if defined(FTRL_MODEL_LEARNING_SLOT_ACCESS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef FTRL_MODEL_LEARNING_SLOT_ACCESS_INL_H_
#undef FTRL_MODEL_LEARNING_SLOT_ACCESS_INL_H_
#else
#define FTRL_MODEL_LEARNING_SLOT_ACCESS_INL_H_
#endif

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "hwy/highway.h"
#include "io/base/bytes.h"
#include "model/table/slot_table.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_SCALAR

template <class D, class V>
HWY_INLINE void LoadSlots(D d, const FtrlSlot* table, const uint32_t* slots,
                          V& z, V& n) {
  z = hn::Set(d, table[*slots].z);
  n = hn::Set(d, table[*slots].n);
}

template <class D, class V>
HWY_INLINE void StoreSlots(D /*d*/, V z, V n, const uint32_t* slots,
                           FtrlSlot* table) {
  table[*slots] = {hn::GetLane(z), hn::GetLane(n)};
}

#else

// Holds two slots. The compiler moves each half of this type to or from memory
// in one instruction, which it does not do for Highway's operations on halves.
using SlotPair = double __attribute__((vector_size(16)));

// Loads two of every four slots into each block of four lanes. In this order,
// shuffles within a block can separate z from n, and interleave them again.
template <class D>
HWY_INLINE hn::Vec<D> LoadPairs(D d, const FtrlSlot* table,
                                const uint32_t* slots) {
  constexpr size_t kLanes = hn::MaxLanes(D());
  const hn::Half<D> half;
  if constexpr (kLanes == 4) {
    return std::bit_cast<hn::Vec<D> >(
        SlotPair{LoadBytes<double>(table + slots[0]),
                 LoadBytes<double>(table + slots[1])});
  } else {
    return hn::Combine(d, LoadPairs(half, table, slots + kLanes / 2),
                       LoadPairs(half, table, slots));
  }
}

template <class D>
HWY_INLINE void StorePairs(D /*d*/, hn::Vec<D> first, hn::Vec<D> second,
                           const uint32_t* slots, FtrlSlot* table) {
  constexpr size_t kLanes = hn::MaxLanes(D());
  const hn::Half<D> half;
  if constexpr (kLanes == 4) {
    const auto store = [&](auto pairs, uint32_t low, uint32_t high) HWY_ATTR {
      const auto both = std::bit_cast<SlotPair>(pairs);
      const double upper = both[1];
      const double lower = both[0];
      std::memcpy(static_cast<void*>(table + high), &upper, sizeof(upper));
      std::memcpy(static_cast<void*>(table + low), &lower, sizeof(lower));
    };
    store(second, slots[2], slots[3]);
    store(first, slots[0], slots[1]);
  } else {
    StorePairs(half, hn::UpperHalf(half, first), hn::UpperHalf(half, second),
               slots + kLanes / 2, table);
    StorePairs(half, hn::LowerHalf(half, first), hn::LowerHalf(half, second),
               slots, table);
  }
}

// Loads one slot per lane. It reads a full vector's worth of `slots`, even past
// the end of a row.
template <class D, class V>
HWY_INLINE void LoadSlots(D d, const FtrlSlot* table, const uint32_t* slots,
                          V& z, V& n) {
  const V first = LoadPairs(d, table, slots);
  const V second = LoadPairs(d, table, slots + 2);
  const V low = hn::InterleaveLower(d, first, second);
  const V high = hn::InterleaveUpper(d, first, second);
  z = hn::InterleaveLower(d, low, high);
  n = hn::InterleaveUpper(d, low, high);
}

// Stores one slot per lane, in reverse order, so that if two lanes have the
// same slot, the first one wins.
template <class D, class V>
HWY_INLINE void StoreSlots(D d, V z, V n, const uint32_t* slots,
                           FtrlSlot* table) {
  // Load all the indices before any store; see "Load first, then store" in
  // docs/architecture.md.
  std::array<uint32_t, hn::MaxLanes(D())> indices;
#pragma GCC unroll 16
  for (size_t i = 0; i < indices.size(); ++i) indices[i] = slots[i];
  StorePairs(d, hn::InterleaveLower(d, z, n), hn::InterleaveUpper(d, z, n),
             indices.data(), table);
}

#endif

}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FTRL_MODEL_LEARNING_SLOT_ACCESS_INL_H_
