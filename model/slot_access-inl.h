// Moves slots of two floats between the table and vectors. It uses plain loads
// and stores: gather and scatter instructions are microcoded on AMD, and slow
// on Intel since the Downfall mitigation.

// Highway includes this once for each target.
#if defined(FTRL_MODEL_SLOT_ACCESS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FTRL_MODEL_SLOT_ACCESS_INL_H_
#undef FTRL_MODEL_SLOT_ACCESS_INL_H_
#else
#define FTRL_MODEL_SLOT_ACCESS_INL_H_
#endif

#include <array>
#include <cstdint>

#include "hwy/highway.h"
#include "io/bytes.h"
#include "model/model.h"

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
                           size_t /*count*/, FtrlSlot* table) {
  table[*slots] = {hn::GetLane(z), hn::GetLane(n)};
}

#else

// Each block of four lanes gets two of every four slots, which is the order
// that shuffles within blocks can take apart and put together again.
template <class D>
HWY_INLINE hn::Vec<D> LoadPairs(D d, const FtrlSlot* table,
                                const uint32_t* slots) {
  constexpr size_t kLanes = hn::MaxLanes(D());
  const hn::Half<D> half;
  if constexpr (kLanes == 4) {
    const hn::Repartition<double, D> pairs;
    const auto load = [&](uint32_t slot) HWY_ATTR {
      return hn::Set(pairs, LoadBytes<double>(table + slot));
    };
    return hn::BitCast(
        d, hn::InterleaveLower(pairs, load(slots[0]), load(slots[1])));
  } else {
    return hn::Combine(d, LoadPairs(half, table, slots + kLanes / 2),
                       LoadPairs(half, table, slots));
  }
}

template <class D>
HWY_INLINE void StorePairs(D /*d*/, hn::Vec<D> pairs, const uint32_t* slots,
                           FtrlSlot* table) {
  constexpr size_t kLanes = hn::MaxLanes(D());
  const hn::Half<D> half;
  if constexpr (kLanes == 4) {
    hn::StoreU(hn::LowerHalf(half, pairs), half, &table[slots[0]].z);
    hn::StoreU(hn::UpperHalf(half, pairs), half, &table[slots[1]].z);
  } else {
    StorePairs(half, hn::LowerHalf(half, pairs), slots, table);
    StorePairs(half, hn::UpperHalf(half, pairs), slots + kLanes / 2, table);
  }
}

// Reads a whole vector of `slots`.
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

// Writes the first `count` lanes.
template <class D, class V>
HWY_INLINE void StoreSlots(D d, V z, V n, const uint32_t* slots, size_t count,
                           FtrlSlot* table) {
  constexpr size_t kLanes = hn::MaxLanes(D());
  if (count >= kLanes) {
    StorePairs(d, hn::InterleaveLower(d, z, n), slots, table);
    StorePairs(d, hn::InterleaveUpper(d, z, n), slots + 2, table);
    return;
  }
  std::array<float, 2 * kLanes> pairs;
  hn::StoreInterleaved2(z, n, d, pairs.data());
  for (size_t i = 0; i < count; ++i) {
    table[slots[i]] = LoadBytes<FtrlSlot>(&pairs[2 * i]);
  }
}

#endif

}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FTRL_MODEL_SLOT_ACCESS_INL_H_
