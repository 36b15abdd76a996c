#include "io/crosses/cross_hashes.h"

#include "io/rows/feature_hash.h"

// The code needs a vector's width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/crosses/cross_hashes.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/rows/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

void HashCrosses(std::span<const uint64_t> sums,
                 std::span<const uint64_t> lasts, uint64_t* out) {
  for (const uint64_t sum : sums) {
    for (size_t i = 0; i < lasts.size(); i += kWordLanes) {
      const WordVector x = hn::Add(All(sum), hn::LoadU(kWords, &lasts[i]));
      hn::StoreU(
          hn::Mul(hn::Xor(x, hn::ShiftRight<32>(x)), All(kCrossMultiplier)),
          kWords, out + i);
    }
    out += lasts.size();
  }
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(HashCrosses);

void HashCrosses(std::span<const uint64_t> sums,
                 std::span<const uint64_t> lasts, uint64_t* out) {
  HWY_DYNAMIC_DISPATCH(HashCrosses)(sums, lasts, out);
}

}  // namespace ftrl
#endif
