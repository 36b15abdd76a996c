#include "io/rows/decimals.h"

#include <array>
#include <bit>
#include <cmath>

// The code needs a vector's width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/rows/decimals.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/rows/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

using Doubles = hn::RebindToFloat<Words>;

// The number whose eight digits are the bytes, the lowest byte first.
HWY_INLINE hn::Vec<Doubles> JoinDigits(WordVector digits) {
  // Joins neighbours: 8 digits, 4 pairs, 2 fours, 1 number.
#if HWY_TARGET == HWY_SCALAR
  digits = hn::And(hn::ShiftRight<8>(hn::Mul(digits, All(10 << 8 | 1))),
                   All(0x00FF00FF00FF00FF));
  digits = hn::And(hn::ShiftRight<16>(hn::Mul(digits, All(100 << 16 | 1))),
                   All(0x0000FFFF0000FFFF));
  const WordVector number =
      hn::ShiftRight<32>(hn::Mul(digits, All(uint64_t{10000} << 32 | 1)));
#else
  const hn::Repartition<uint16_t, Words> d16;
  const hn::Repartition<uint32_t, Words> d32;
  const auto pairs = hn::ShiftRight<8>(
      hn::Mul(hn::BitCast(d16, digits), hn::Set(d16, 10 << 8 | 1)));
  const auto fours = hn::ShiftRight<16>(
      hn::Mul(hn::BitCast(d32, pairs), hn::Set(d32, 100 << 16 | 1)));
  const WordVector number =
      hn::Add(hn::MulEven(fours, hn::Set(d32, 10000)),
              hn::ShiftRight<32>(hn::BitCast(kWords, fours)));
#endif
  const auto shifted = hn::Or(number, All(std::bit_cast<uint64_t>(0x1p52)));
  return hn::Sub(hn::BitCast(Doubles(), shifted), hn::Set(Doubles(), 0x1p52));
}

uint64_t ParseDecimals(const Pieces& texts, double* out) {
  alignas(64) std::array<uint64_t, kMostDecimals> first_bytes;
  const size_t count = texts.size();
  LoadWords(texts.starts.data(), count, first_bytes.data());
  uint64_t others = 0;
  for (size_t i = 0; i < count; i += kWordLanes) {
    const WordVector sizes = hn::LoadU(kWords, &texts.sizes[i]);
    const WordVector words = hn::Load(kWords, &first_bytes[i]);
    const WordMask negative = hn::Eq(hn::And(words, All(0xFF)), All('-'));
    WordVector digits =
        hn::Shl(hn::Xor(hn::Xor(words, All(kEachByte * '0')),
                        hn::IfThenElseZero(negative, All('-' ^ '0'))),
                UnusedBits(sizes));
    WordVector digit_count = hn::Add(sizes, hn::VecFromMask(kWords, negative));

    const WordVector points = FindByte(digits, '.' ^ '0');
    const WordMask has_point = hn::Ne(points, All(0));
    auto number = hn::Zero(Doubles());
    if (hn::AllFalse(kWords, has_point)) {
      number = JoinDigits(digits);
    } else {
      // A digit 1 in the point's place is the power of ten to divide by.
      const WordVector one =
          hn::ShiftRight<7>(hn::And(points, hn::Sub(All(0), points)));
      const WordVector before = hn::And(digits, hn::Sub(one, All(1)));
      const WordVector after =
          hn::And(digits, hn::Sub(All(0), hn::ShiftLeft<8>(one)));
      digits = hn::IfThenElse(has_point,
                              hn::Or(hn::ShiftLeft<8>(before), after), digits);
      digit_count = hn::Add(digit_count, hn::VecFromMask(kWords, has_point));
      // Both are exact, so the quotient is the nearest double.
      number = hn::Div(JoinDigits(digits),
                       hn::Max(JoinDigits(one), hn::Set(Doubles(), 1)));
    }

    const WordVector not_digits =
        hn::And(hn::Or(hn::Add(digits, All(kEachByte * 0x76)), digits),
                All(kEachByte << 7));
    const WordMask empty = hn::Eq(sizes, All(0));
    const WordMask plain =
        hn::And(hn::Eq(not_digits, All(0)),
                hn::And(Below(All(0), digit_count), Below(sizes, All(9))));
    const WordVector bits =
        hn::Or(hn::BitCast(kWords, number),
               hn::IfThenElseZero(negative, All(uint64_t{1} << 63)));
    hn::StoreU(hn::BitCast(
                   Doubles(),
                   hn::IfThenElse(
                       empty, All(std::bit_cast<uint64_t>(double{NAN})), bits)),
               Doubles(), out + i);
    others |= BitsOf(kWords, hn::Not(hn::Or(plain, empty))) << i;
  }
  return count == 0 ? 0 : others & (~uint64_t{0} >> (kMostDecimals - count));
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(ParseDecimals);

uint64_t ParseDecimals(const Pieces& texts, double* out) {
  return HWY_DYNAMIC_DISPATCH(ParseDecimals)(texts, out);
}

}  // namespace ftrl
#endif
