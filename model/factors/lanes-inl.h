// Vectors of exactly eight and sixteen floats. They use the compiler's vector
// extension, and are split on CPUs with narrower registers, so every target
// does the same sums in the same order.

// Highway includes this once for each target.
#if defined(FTRL_MODEL_FACTORS_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FTRL_MODEL_FACTORS_LANES_INL_H_
#undef FTRL_MODEL_FACTORS_LANES_INL_H_
#else
#define FTRL_MODEL_FACTORS_LANES_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"
#include "model/factors/factors.h"

// Such vectors pass only between functions that are inlined.
#pragma GCC diagnostic ignored "-Wpsabi"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {

inline constexpr size_t kEight = 8;

using Eight = float __attribute__((vector_size(32), may_alias));

// The address must be a multiple of 32.
HWY_INLINE Eight Load(const float* from) {
  return *reinterpret_cast<const Eight*>(from);
}
HWY_INLINE void Store(Eight values, float* to) {
  *reinterpret_cast<Eight*>(to) = values;
}

HWY_INLINE Eight SquareRoots(Eight values) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return _mm256_sqrt_ps(values);
#else
  for (size_t k = 0; k < kEight; ++k) values[k] = __builtin_sqrtf(values[k]);
  return values;
#endif
}

HWY_INLINE Eight AtMost(Eight values, float most) {
  return values < most ? values : most;
}

// Sixteen holds a Line in registers. It has the operators +, -, * and /, which
// work lane by lane.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

using Sixteen = float __attribute__((vector_size(64), may_alias));

HWY_INLINE Sixteen SquareRoots(Sixteen values) {
  return _mm512_sqrt_ps(values);
}
HWY_INLINE Sixteen AtMost(Sixteen values, float most) {
  return values < most ? values : most;
}

HWY_INLINE Sixteen Spread(float x) { return _mm512_set1_ps(x); }
HWY_INLINE Eight Low(Sixteen v) {
  return __builtin_shufflevector(v, v, 0, 1, 2, 3, 4, 5, 6, 7);
}
HWY_INLINE Eight High(Sixteen v) {
  return __builtin_shufflevector(v, v, 8, 9, 10, 11, 12, 13, 14, 15);
}
HWY_INLINE Sixteen Load(const Line& from) {
  return *reinterpret_cast<const Sixteen*>(&from);
}
HWY_INLINE void Store(Sixteen values, Line& to) {
  *reinterpret_cast<Sixteen*>(&to) = values;
}

#else

// GCC would keep a vector that is wider than a register on the stack.
struct Sixteen {
  Eight low;
  Eight high;
};

HWY_INLINE Sixteen operator+(Sixteen a, Sixteen b) {
  return {a.low + b.low, a.high + b.high};
}
HWY_INLINE Sixteen operator-(Sixteen a, Sixteen b) {
  return {a.low - b.low, a.high - b.high};
}
HWY_INLINE Sixteen operator*(Sixteen a, Sixteen b) {
  return {a.low * b.low, a.high * b.high};
}
HWY_INLINE Sixteen operator/(Sixteen a, Sixteen b) {
  return {a.low / b.low, a.high / b.high};
}

HWY_INLINE Sixteen SquareRoots(Sixteen values) {
  return {SquareRoots(values.low), SquareRoots(values.high)};
}
HWY_INLINE Sixteen AtMost(Sixteen values, float most) {
  return {AtMost(values.low, most), AtMost(values.high, most)};
}

HWY_INLINE Sixteen Spread(float x) {
  const Eight eight = {x, x, x, x, x, x, x, x};
  return {eight, eight};
}
HWY_INLINE Eight Low(Sixteen v) { return v.low; }
HWY_INLINE Eight High(Sixteen v) { return v.high; }
HWY_INLINE Sixteen Load(const Line& from) {
  return {Load(from.lanes.data()), Load(&from.lanes[kEight])};
}
HWY_INLINE void Store(Sixteen values, Line& to) {
  Store(values.low, to.lanes.data());
  Store(values.high, &to.lanes[kEight]);
}

#endif

// Returns the sum of the two halves.
HWY_INLINE Eight Folded(Sixteen v) { return Low(v) + High(v); }

HWY_INLINE float SumOfEight(Eight v) {
  v += __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3);
  v += __builtin_shufflevector(v, v, 2, 3, 0, 1, 6, 7, 4, 5);
  return v[0] + v[1];
}

// Returns in lane k the sum of the lanes of `eights[k]`.
HWY_INLINE Eight SumsOfEach(const Eight* eights) {
  const auto halve = [](Eight a, Eight b) HWY_ATTR {
    return __builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14) +
           __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
  };
  const Eight first =
      halve(halve(eights[0], eights[1]), halve(eights[2], eights[3]));
  const Eight second =
      halve(halve(eights[4], eights[5]), halve(eights[6], eights[7]));
  return __builtin_shufflevector(first, second, 0, 1, 2, 3, 8, 9, 10, 11) +
         __builtin_shufflevector(first, second, 4, 5, 6, 7, 12, 13, 14, 15);
}

// Returns a mask in which bit k is set if lane k is 0.
HWY_INLINE uint32_t ZeroLanes(Eight values) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return _mm256_movemask_ps(reinterpret_cast<Eight>(values == 0));
#else
  uint32_t bits = 0;
  for (size_t k = 0; k < kEight; ++k) bits |= uint32_t{values[k] == 0} << k;
  return bits;
#endif
}

HWY_INLINE bool IsZero(Sixteen values) {
  return (ZeroLanes(Low(values)) & ZeroLanes(High(values))) == 0xFF;
}

}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
