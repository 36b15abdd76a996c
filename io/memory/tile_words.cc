#include "io/memory/tile_words.h"

// The code needs a vector's width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/memory/tile_words.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/rows/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

void ClearNulls(uint64_t present, uint64_t* words) {
  const WordVector lane_bits = hn::Shl(All(1), hn::Iota(kWords, 0));
  for (size_t k = 0; k < kTileWords; k += kWordLanes) {
    hn::StoreU(hn::IfThenElseZero(hn::TestBit(All(present >> k), lane_bits),
                                  hn::LoadU(kWords, words + k)),
               kWords, words + k);
  }
}

// Splits each group of digits into its quotient by `divisor`, which stays at
// the bottom, and its remainder, which moves up by kUp bits. `inverse` is
// 2^kDown / `divisor`, rounded up, and `mask` covers the quotients.
template <int kDown, int kUp>
HWY_INLINE WordVector HalveGroups(WordVector groups, uint64_t divisor,
                                  uint64_t inverse, uint64_t mask) {
  const WordVector quotients =
      hn::And(hn::ShiftRight<kDown>(hn::Mul(groups, All(inverse))), All(mask));
  return hn::Or(quotients, hn::ShiftLeft<kUp>(hn::Sub(
                               groups, hn::Mul(quotients, All(divisor)))));
}

uint64_t WriteShortNumbers(uint64_t* numbers, uint64_t* sizes) {
  constexpr uint64_t kLimit = 100000000;
  uint64_t are_short = 0;
  for (size_t k = 0; k < kTileWords; k += kWordLanes) {
    const WordVector number = hn::LoadU(kWords, numbers + k);
    WordVector size = All(1);
    for (uint64_t power = 10; power < kLimit; power *= 10)
      size =
          hn::Sub(size, hn::VecFromMask(kWords, Below(All(power - 1), number)));
    const WordVector fours =
        HalveGroups<40, 32>(number, 10000, 109951163, 0x3FFF);
    const WordVector twos =
        HalveGroups<20, 16>(fours, 100, 10486, 0x0000007F0000007F);
    const WordVector digits =
        HalveGroups<10, 8>(twos, 10, 103, 0x000F000F000F000F);
    hn::StoreU(hn::Shr(hn::Or(digits, All(kEachByte * '0')), UnusedBits(size)),
               kWords, numbers + k);
    hn::StoreU(size, kWords, sizes + k);
    // Halving brings the number within the range of Below.
    are_short |=
        BitsOf(kWords, Below(hn::ShiftRight<1>(number), All(kLimit / 2))) << k;
  }
  return ~are_short;
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(ClearNulls);
HWY_EXPORT(WriteShortNumbers);

void ClearNulls(uint64_t present, uint64_t* words) {
  if (present != ~uint64_t{0}) HWY_DYNAMIC_DISPATCH(ClearNulls)(present, words);
}

uint64_t WriteShortNumbers(uint64_t* numbers, uint64_t* sizes) {
  return HWY_DYNAMIC_DISPATCH(WriteShortNumbers)(numbers, sizes);
}

}  // namespace ftrl
#endif
