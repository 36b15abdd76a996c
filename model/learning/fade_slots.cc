#include "model/learning/fade_slots.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "io/base/bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/learning/fade_slots.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE void FadeSlot(FtrlSlot& slot, float threshold) {
  const float z = slot.z * kFade;
  const float n = slot.n * kFadeOfSquares;
  const bool stays = std::abs(z) >= threshold || n >= threshold * threshold;
  slot = {stays && std::abs(z) >= kMinFaded ? z : 0,
          stays && n >= kMinFaded ? n : 0};
}

void FadeSlots(std::span<FtrlSlot> slots, float threshold) {
#if HWY_TARGET != HWY_SCALAR
  constexpr size_t kPageSlots = 4096 / sizeof(FtrlSlot);
  const hn::ScalableTag<float> d;
  const hn::Repartition<uint64_t, decltype(d)> words;
  const auto fades = hn::OddEven(hn::Set(d, kFadeOfSquares), hn::Set(d, kFade));
  const auto limits =
      hn::OddEven(hn::Set(d, threshold * threshold), hn::Set(d, threshold));
  for (; slots.size() >= kPageSlots; slots = slots.subspan(kPageSlots)) {
    float* const end = &slots[0].z + 2 * kPageSlots;
    float* at = &slots[0].z;
    while (at != end &&
           hn::AllTrue(words, hn::Eq(hn::BitCast(words, hn::Load(d, at)),
                                     hn::Zero(words))))
      at += hn::Lanes(d);
    for (; at != end; at += hn::Lanes(d)) {
      // The hardware's own prefetching stops at the end of a page.
      __builtin_prefetch(at + 2 * kPageSlots);
      const auto faded = hn::Mul(hn::Load(d, at), fades);
      const auto magnitudes = hn::Abs(faded);
      const auto large = hn::VecFromMask(d, hn::Ge(magnitudes, limits));
      const auto stays = hn::Or(large, hn::Reverse2(d, large));
      hn::Store(hn::IfThenElseZero(hn::Ge(magnitudes, hn::Set(d, kMinFaded)),
                                   hn::And(faded, stays)),
                d, at);
    }
  }
#endif
  for (FtrlSlot& slot : slots) {
    if (LoadBytes<uint64_t>(&slot) != 0) FadeSlot(slot, threshold);
  }
}

}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(FadeSlots);

void FadeSlots(std::span<FtrlSlot> slots, float threshold) {
  HWY_DYNAMIC_DISPATCH(FadeSlots)(slots, threshold);
}

}  // namespace ftrl
#endif
