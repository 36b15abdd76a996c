// Vectors of exactly eight floats, and tiles of eight such vectors. They use
// the compiler's vector extension, which splits them on CPUs with narrower
// registers, so every target does the same sums in the same order.

// Highway includes this once for each target.
#if defined(FTRL_MODEL_FACTORS_EIGHT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FTRL_MODEL_FACTORS_EIGHT_INL_H_
#undef FTRL_MODEL_FACTORS_EIGHT_INL_H_
#else
#define FTRL_MODEL_FACTORS_EIGHT_INL_H_
#endif

#include <array>
#include <cstdint>
#include <cstring>

#include "hwy/highway.h"

// Such vectors pass only between functions that are inlined.
#pragma GCC diagnostic ignored "-Wpsabi"

// The loop is unrolled, so that a tile stays in registers.
#define FTRL_EACH_OF_EIGHT(k) \
  _Pragma("GCC unroll 8") for (size_t k = 0; (k) < kEight; ++(k))

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {

inline constexpr size_t kEight = 8;

using Eight = float __attribute__((vector_size(32), may_alias));
using EightBits = int32_t __attribute__((vector_size(32)));

struct Tile {
  HWY_INLINE Eight& operator[](size_t k) { return lines[k]; }
  HWY_INLINE const Eight& operator[](size_t k) const { return lines[k]; }

  Eight lines[kEight];
};

// Clang lowers an alignment only if the attribute is on the name.
using LooseEight [[gnu::aligned(4)]] =
    float __attribute__((vector_size(32), may_alias));
static_assert(alignof(LooseEight) == alignof(float));

HWY_INLINE Eight Load(const std::array<float, kEight>& from) {
  return *reinterpret_cast<const LooseEight*>(from.data());
}

HWY_INLINE void Store(Eight values, std::array<float, kEight>& to) {
  *reinterpret_cast<LooseEight*>(to.data()) = values;
}

HWY_INLINE Tile LoadTile(const Eight* from) {
  Tile tile;
  FTRL_EACH_OF_EIGHT(k) tile[k] = from[k];
  return tile;
}

HWY_INLINE void Store(const Tile& tile, Eight* to) {
  FTRL_EACH_OF_EIGHT(k) to[k] = tile[k];
}

HWY_INLINE Eight Sum(const Tile& t) {
  return ((t[0] + t[1]) + (t[2] + t[3])) + ((t[4] + t[5]) + (t[6] + t[7]));
}

HWY_INLINE Eight Dot(const Tile& a, const Tile& b) {
  Tile products;
  FTRL_EACH_OF_EIGHT(k) products[k] = a[k] * b[k];
  return Sum(products);
}

HWY_INLINE Tile Transposed(const Tile& in) {
  Tile pairs;
  Tile fours;
  Tile out;
  FTRL_EACH_OF_EIGHT(k) {
    const Eight a = in[k & 6];
    const Eight b = in[k | 1];
    pairs[k] = k % 2 == 0
                   ? __builtin_shufflevector(a, b, 0, 8, 1, 9, 4, 12, 5, 13)
                   : __builtin_shufflevector(a, b, 2, 10, 3, 11, 6, 14, 7, 15);
  }
  FTRL_EACH_OF_EIGHT(k) {
    const Eight a = pairs[(k & 4) + k / 2 % 2];
    const Eight b = pairs[(k & 4) + k / 2 % 2 + 2];
    fours[k] = k % 2 == 0
                   ? __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13)
                   : __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
  }
  FTRL_EACH_OF_EIGHT(k) {
    const Eight a = fours[k & 3];
    const Eight b = fours[k | 4];
    out[k] = k < 4 ? __builtin_shufflevector(a, b, 0, 1, 2, 3, 8, 9, 10, 11)
                   : __builtin_shufflevector(a, b, 4, 5, 6, 7, 12, 13, 14, 15);
  }
  return out;
}

HWY_INLINE Eight SquareRoots(Eight values) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return _mm256_sqrt_ps(values);
#else
  FTRL_EACH_OF_EIGHT(k) values[k] = __builtin_sqrtf(values[k]);
  return values;
#endif
}

HWY_INLINE Eight AtMost(Eight values, float most) {
  return values < most ? values : most;
}

HWY_INLINE bool HasZero(Eight values) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return _mm256_movemask_ps(reinterpret_cast<Eight>(values == 0)) != 0;
#else
  bool found = false;
  FTRL_EACH_OF_EIGHT(k) found |= values[k] == 0;
  return found;
#endif
}

// Zeroes the lanes whose absolute value is below `least`.
HWY_INLINE Eight ZeroIfBelow(Eight values, float least) {
  const auto sizes =
      reinterpret_cast<Eight>(reinterpret_cast<EightBits>(values) & INT32_MAX);
  return sizes < least ? 0 : values;
}

}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
