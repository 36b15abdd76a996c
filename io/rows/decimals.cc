#include "io/rows/decimals.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "io/base/limits.h"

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

// Returns the number whose eight decimal digits are the bytes of each word. The
// lowest byte is the most significant digit.
HWY_INLINE hn::Vec<Doubles> JoinDigits(WordVector digits) {
  // Combines adjacent digits into four pairs, then two groups of four, then one
  // number.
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

// Sets the top bit of each byte that is greater than 9.
HWY_INLINE WordVector NotDigits(WordVector digits) {
  return hn::And(hn::Or(hn::Add(digits, All(kEachByte * 0x76)), digits),
                 All(kEachByte << 7));
}

using Lanes = std::array<uint64_t, kMaxDecimals>;

uint64_t ParseDecimals(const TextSpans& texts, double* out) {
  alignas(64) Lanes first_bytes;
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

    const WordMask empty = hn::Eq(sizes, All(0));
    const WordMask plain =
        hn::And(hn::Eq(NotDigits(digits), All(0)),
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
  return count == 0 ? 0 : others & (~uint64_t{0} >> (kMaxDecimals - count));
}

#if HWY_TARGET == HWY_SCALAR

void ParseValues(const TextSpans& texts, float* out) {
  std::fill_n(out, texts.size(), 0);
}

#else

// A value equals its first 16 digits, read as an integer, times one of these
// scales. Scale 0 is zero, and marks a text that is rejected.
constexpr size_t kScaleOfOne = 47;
constexpr auto kScales = [] {
  std::array<double, kScaleOfOne + 1> scales = {};
  scales[kScaleOfOne] = 1;
  for (size_t i = kScaleOfOne - 1; i > 0; --i) scales[i] = scales[i + 1] / 10;
  return scales;
}();

// Parses up to kMaxDecimals values. It makes several passes to keep the
// dependency chains short.
class ValueTile {
 public:
  HWY_INLINE void Parse(const char* const* starts, const uint64_t* sizes,
                        size_t count, float* out) {
#pragma GCC unroll 2
    for (size_t i = 0; i < count; ++i) {
      const char* const text = starts[i];
      auto first = LoadBytes<uint64_t>(text);
      auto second = LoadBytes<uint64_t>(text + 8);
      auto third = LoadBytes<uint64_t>(text + 16);
      uint64_t tail =
          LoadBytes<uint32_t>(text + std::max<uint64_t>(sizes[i], 4) - 4);
      // Keeps the compiler from turning the loads into gathers.
      asm("" : "+r"(first), "+r"(second), "+r"(third), "+r"(tail));
      words_[0][i] = first;
      words_[1][i] = second;
      words_[2][i] = third;
      powers_[i] = tail;
    }
    for (size_t i = 0; i < count; i += kWordLanes)
      TakeExponent(i, hn::LoadU(kWords, sizes + i));
    for (size_t i = 0; i < count; i += kWordLanes) TakePoint(i);
    for (size_t i = 0; i < count; i += kWordLanes) Join(i);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      auto scale = std::bit_cast<uint64_t>(kScales[powers_[i]]);
      asm("" : "+r"(scale));
      powers_[i] = scale;
    }
    for (size_t i = 0; i < count; i += kWordLanes) Scale(i, out);
  }

 private:
  using WordBytes = hn::Repartition<int8_t, Words>;

  HWY_INLINE static WordVector At(const Lanes& lanes, size_t i) {
    return hn::Load(kWords, &lanes[i]);
  }
  HWY_INLINE static void Put(WordVector words, Lanes& lanes, size_t i) {
    hn::Store(words, kWords, &lanes[i]);
  }

  // Moves a trailing exponent such as `e-02` into `powers_`, and stores the
  // size of the rest in `sizes_`.
  HWY_INLINE void TakeExponent(size_t i, WordVector sizes) {
    const WordVector tail = hn::Xor(hn::Or(At(powers_, i), All(' ')),
                                    All(LoadBytes<uint32_t>("e+00")));
    const WordVector head = hn::And(tail, All(0xFFFF));
    const WordMask down = hn::Eq(head, All(('-' ^ '+') << 8));
    const WordMask found = hn::And(
        hn::And(hn::Or(down, hn::Eq(head, All(0))), Below(All(4), sizes)),
        hn::Eq(NotDigits(tail), All(0)));
    const WordVector tens = hn::And(hn::ShiftRight<15>(tail), All(0x1E));
    const WordVector power = hn::Add(hn::Add(tens, hn::ShiftLeft<2>(tens)),
                                     hn::ShiftRight<24>(tail));
    Put(hn::IfThenElseZero(found,
                           hn::IfThenElse(down, hn::Sub(All(0), power), power)),
        powers_, i);
    Put(hn::IfThenElseZero(Below(sizes, All(25)),
                           hn::Sub(sizes, hn::IfThenElseZero(found, All(4)))),
        sizes_, i);
  }

  // Reduces the text to its digits. A minus and a point each become a leading
  // 0, and the bytes past the end become zeros.
  HWY_INLINE void TakePoint(size_t i) {
    alignas(16) static constexpr std::array<uint64_t, 2> kLowBytes = {
        0, kEachByte * 8};
    const WordVector sizes = At(sizes_, i);
    const auto ends = hn::BitCast(
        WordBytes(),
        hn::TableLookupBytes(sizes, hn::LoadDup128(kWords, kLowBytes.data())));
    const auto digits_of = [&](size_t k) HWY_ATTR {
      const auto places =
          hn::BitCast(WordBytes(), All(0x0706050403020100 + 8 * k * kEachByte));
      return hn::And(
          hn::Xor(At(words_[k], i), All(kEachByte * '0')),
          hn::BitCast(kWords,
                      hn::VecFromMask(WordBytes(), hn::Gt(ends, places))));
    };
    Put(digits_of(1), words_[1], i);
    Put(digits_of(2), words_[2], i);
    WordVector first = digits_of(0);
    const WordMask negative = hn::Eq(hn::And(first, All(0xFF)), All('-' ^ '0'));
    Put(hn::IfThenElseZero(negative, All(uint64_t{1} << 63)), signs_, i);
    first = hn::Xor(first, hn::IfThenElseZero(negative, All('-' ^ '0')));

    const WordVector points = FindByte(first, '.' ^ '0');
    const WordMask whole = hn::Eq(points, All(0));
    const WordVector up_to_point = hn::Xor(points, hn::Sub(points, All(1)));
    Put(hn::IfThenElse(whole, first,
                       hn::Or(hn::And(hn::ShiftLeft<8>(first), up_to_point),
                              hn::AndNot(up_to_point, first))),
        words_[0], i);
    const WordVector before_point =
        hn::SumsOf8(hn::BitCast(hn::RebindToUnsigned<WordBytes>(),
                                hn::And(up_to_point, All(kEachByte))));
    Put(hn::Add(At(powers_, i), hn::IfThenElse(whole, sizes, before_point)),
        powers_, i);
  }

  // Stores the digits as one number in `words_[0]`, and the index of its scale
  // in `powers_`.
  HWY_INLINE void Join(size_t i) {
    const WordVector high = At(words_[0], i);
    const WordVector low = At(words_[1], i);
    const WordVector place = hn::Add(At(powers_, i), All(kScaleOfOne - 16));
    const WordMask valid = hn::And(
        hn::Eq(hn::Or(hn::Or(NotDigits(high), NotDigits(low)),
                      NotDigits(At(words_[2], i))),
               All(0)),
        hn::And(Below(All(0), place), Below(place, All(kScales.size()))));
    Put(hn::IfThenElseZero(valid, place), powers_, i);
    Put(hn::BitCast(kWords,
                    hn::Add(hn::Mul(JoinDigits(high), hn::Set(Doubles(), 1e8)),
                            JoinDigits(low))),
        words_[0], i);
  }

  // Computes a lower and an upper bound of the value. If both round to the same
  // float, so does the value; otherwise the result is 0.
  HWY_INLINE void Scale(size_t i, float* out) {
    constexpr double kMaxError = 0x1p-45;
    const Doubles d;
    const hn::Rebind<float, Doubles> floats;
    const auto number = hn::BitCast(d, At(words_[0], i));
    const auto scale = hn::BitCast(d, hn::Or(At(powers_, i), At(signs_, i)));
    const auto cut_off = hn::IfThenZeroElse(
        hn::RebindMask(d, hn::Eq(At(words_[2], i), All(0))), hn::Set(d, 1));
    const auto inner = hn::DemoteTo(
        floats, hn::Mul(number, hn::Mul(scale, hn::Set(d, 1 - kMaxError))));
    const auto outer = hn::DemoteTo(
        floats, hn::Mul(hn::Add(number, cut_off),
                        hn::Mul(scale, hn::Set(d, 1 + kMaxError))));
    const auto exact =
        hn::And(hn::Eq(inner, outer),
                hn::Le(hn::Abs(outer), hn::Set(floats, kMaxValue)));
    hn::StoreU(hn::IfThenElseZero(exact, inner), floats, out + i);
  }

  alignas(64) std::array<Lanes, 3> words_;
  alignas(64) Lanes sizes_;  // Without the exponent.
  alignas(64) Lanes powers_;
  alignas(64) Lanes signs_;
};

void ParseValues(const TextSpans& texts, float* out) {
  ValueTile tile;
  for (size_t i = 0; i < texts.size(); i += kMaxDecimals) {
    tile.Parse(&texts.starts[i], &texts.sizes[i],
               std::min(kMaxDecimals, texts.size() - i), out + i);
  }
}

#endif

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(ParseDecimals);
HWY_EXPORT(ParseValues);

void ParseValues(const TextSpans& texts, float* out) {
  HWY_DYNAMIC_DISPATCH(ParseValues)(texts, out);
}

uint64_t ParseDecimals(const TextSpans& texts, double* out) {
  return HWY_DYNAMIC_DISPATCH(ParseDecimals)(texts, out);
}

}  // namespace ftrl
#endif
