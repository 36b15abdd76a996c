#include "model/files/touched_slots.h"

#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/files/touched_slots.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/base/keep_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

constexpr size_t kMaskBits = 64;

// Returns a mask of the nonzero words among the first `count`.
HWY_INLINE uint64_t NonzeroWords(const uint64_t* words, size_t count) {
  const hn::CappedTag<uint64_t, 8> d;
  uint64_t bits = 0;
  if (count < kMaskBits) {
    for (size_t i = 0; i < count; ++i) bits |= uint64_t{words[i] != 0} << i;
    return bits;
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < kMaskBits; i += hn::MaxLanes(d))
    bits |= BitsOf(d, hn::Eq(hn::LoadU(d, words + i), hn::Zero(d))) << i;
  return ~bits;
}

size_t FindTouched(const char* slots, size_t size, int shift,
                   uint16_t* places) {
  const auto* const words = reinterpret_cast<const uint64_t*>(slots);
  const size_t end = size << shift;
  size_t count = 0;
  size_t last = SIZE_MAX;
  for (size_t start = 0; start < end; start += kMaskBits) {
    for (uint64_t bits = NonzeroWords(words + start, end - start); bits != 0;
         bits &= bits - 1) {
      const size_t place = (start + __builtin_ctzll(bits)) >> shift;
      if (place != last) places[count++] = static_cast<uint16_t>(last = place);
    }
  }
  return count;
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(FindTouched);

size_t FindTouched(const char* slots, size_t size, int shift,
                   uint16_t* places) {
  return HWY_DYNAMIC_DISPATCH(FindTouched)(slots, size, shift, places);
}

}  // namespace ftrl
#endif
