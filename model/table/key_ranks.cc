#include "model/table/key_ranks.h"

#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/table/key_ranks.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void RankKeys(const int32_t* HWY_RESTRICT keys, size_t count,
              int32_t* HWY_RESTRICT ranks) {
  const hn::CappedTag<int32_t, 16> d;
  constexpr size_t kLanes = hn::MaxLanes(d);
  // Returns `counts`, plus one in each lane where `mask` is set.
  const auto counted = [d](auto counts, auto mask) HWY_ATTR {
    if constexpr (kLanes == 16) {
      return hn::IfThenElse(mask, hn::Add(counts, hn::Set(d, 1)), counts);
    } else {
      return hn::Sub(counts, hn::VecFromMask(d, mask));
    }
  };
  for (size_t first = 0; first < count; first += 3 * kLanes) {
    const auto low_keys = hn::LoadU(d, keys + first);
    const auto middle_keys = hn::LoadU(d, keys + first + kLanes);
    const auto high_keys = hn::LoadU(d, keys + first + 2 * kLanes);
    auto low = hn::Zero(d);
    auto middle = hn::Zero(d);
    auto high = hn::Zero(d);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      const auto key = hn::Set(d, keys[i]);
      low = counted(low, hn::Lt(key, low_keys));
      middle = counted(middle, hn::Lt(key, middle_keys));
      high = counted(high, hn::Lt(key, high_keys));
    }
    hn::StoreU(low, d, ranks + first);
    hn::StoreU(middle, d, ranks + first + kLanes);
    hn::StoreU(high, d, ranks + first + 2 * kLanes);
  }
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(RankKeys);

void RankKeys(const int32_t* keys, size_t count, int32_t* ranks) {
  HWY_DYNAMIC_DISPATCH(RankKeys)(keys, count, ranks);
}

}  // namespace ftrl
#endif
