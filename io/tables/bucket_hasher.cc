#include "io/tables/bucket_hasher.h"

#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "io/rows/feature_hash.h"

// The code needs a vector's width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/tables/bucket_hasher.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/rows/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

HWY_INLINE WordVector AllOf(double number) {
  return All(std::bit_cast<uint64_t>(number));
}

// Looks up each number's hash in `table`, and returns a bit mask of the numbers
// whose buckets are not in it. Doubles of the same sign are ordered like their
// bit patterns, so integer comparisons are enough.
uint64_t LookUpBuckets(const double* numbers, size_t count,
                       const uint64_t* table, uint64_t* out) {
  alignas(64) std::array<uint64_t, BucketHasher::kMaxNumbers> indices;
  uint64_t unlisted = 0;
  for (size_t i = 0; i < count; i += kWordLanes) {
    const WordVector bits =
        hn::BitCast(kWords, hn::LoadU(hn::RebindToFloat<Words>(), numbers + i));
    const WordVector magnitude = hn::AndNot(AllOf(-0.0), bits);
    const WordVector power = hn::Sub(hn::ShiftRight<52>(magnitude),
                                     All(1023 + BucketHasher::kMinPower));
    const WordMask listed = hn::AndNot(
        Below(power, All(0)),
        Below(power, All(BucketHasher::kEndPower - BucketHasher::kMinPower)));
    WordVector step = hn::IfThenElseZero(
        listed, hn::Add(power, All(BucketHasher::kFirstPowerStep)));
    for (const int exact : {0, 1, 2})
      step =
          hn::IfThenElse(hn::Eq(magnitude, AllOf(exact)), All(1 + exact), step);
    hn::Store(hn::Add(hn::Add(step, step), hn::ShiftRight<63>(bits)), kWords,
              &indices[i]);
    unlisted |= BitsOf(kWords, hn::And(hn::Eq(step, All(0)),
                                       Below(magnitude, AllOf(HUGE_VAL))))
                << i;
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) out[i] = table[indices[i]];
  return unlisted;
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(LookUpBuckets);

BucketHasher::BucketHasher(uint64_t field_seed) : field_seed_(field_seed) {
  static const auto* const names = [] {
    std::vector<double> magnitudes = {0, 1, 2};
    for (int power = kMinPower; power < kEndPower; ++power)
      magnitudes.push_back(std::ldexp(1.5, power));
    auto* const list = new std::vector<std::string>;
    for (const double magnitude : magnitudes)
      list->insert(list->end(),
                   {BucketName(magnitude), BucketName(-magnitude)});
    return list;
  }();
  for (size_t i = 0; i < names->size(); ++i)
    hashes_[2 + i] = HashFeature(field_seed, (*names)[i]);
}

uint64_t BucketHasher::Hash(double number) const {
  const auto bits = std::bit_cast<uint64_t>(number);
  const uint64_t magnitude = bits << 1;
  const uint64_t power = (magnitude >> 53) - 1023 - kMinPower;
  const auto is = [&](double exact) {
    return magnitude == std::bit_cast<uint64_t>(exact) << 1;
  };
  const size_t exact_step = is(0) + 2 * is(1) + 3 * is(2);
  if ((exact_step == 0) & (power >= kEndPower - kMinPower)) [[unlikely]]
    return HashFeature(field_seed_, BucketName(number));
  // This is branch-free because the bucket is unpredictable.
  const size_t step =
      exact_step | ((power + kFirstPowerStep) & -uint64_t{exact_step == 0});
  return hashes_[2 * step + (bits >> 63)];
}

void BucketHasher::Hash(std::span<const double, kMaxNumbers> numbers,
                        size_t count, uint64_t* out) const {
  uint64_t unlisted = HWY_DYNAMIC_DISPATCH(LookUpBuckets)(numbers.data(), count,
                                                          hashes_.data(), out);
  for (; unlisted != 0; unlisted &= unlisted - 1) {
    const size_t i = std::countr_zero(unlisted);
    if (i < count) out[i] = Hash(numbers[i]);
  }
}

}  // namespace ftrl
#endif
