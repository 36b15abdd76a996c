// SIMD helpers for vectors of 64-bit words, where each word holds the first
// bytes of a piece of text.

// Highway includes this once for each target.
#if defined(FTRL_IO_ROWS_WORDS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FTRL_IO_ROWS_WORDS_INL_H_
#undef FTRL_IO_ROWS_WORDS_INL_H_
#else
#define FTRL_IO_ROWS_WORDS_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"
#include "io/base/bytes.h"
#include "io/base/keep_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {

using Words = hn::CappedTag<uint64_t, 8>;
using WordVector = hn::Vec<Words>;
using WordMask = hn::Mask<Words>;

inline constexpr Words kWords;
inline constexpr size_t kWordLanes = hn::MaxLanes(kWords);
inline constexpr uint64_t kEachByte = 0x0101010101010101;

HWY_INLINE WordVector All(uint64_t word) { return hn::Set(kWords, word); }

// Compares a < b. Both must be below 2^63.
HWY_INLINE WordMask Below(WordVector a, WordVector b) {
  const hn::RebindToSigned<Words> d;
  return hn::RebindMask(kWords, hn::Lt(hn::BitCast(d, a), hn::BitCast(d, b)));
}

// Returns the left shift that moves the last byte of a text of 1 to 8 bytes to
// the top of its word.
HWY_INLINE WordVector UnusedBits(WordVector sizes) {
  return hn::And(hn::Sub(All(64), hn::ShiftLeft<3>(sizes)), All(63));
}

// Sets the top bit of the lowest byte that equals `c`. Higher bytes may be
// flagged falsely.
HWY_INLINE WordVector FindByte(WordVector words, char c) {
  const WordVector others = hn::Xor(words, All(kEachByte * c));
  return hn::And(hn::AndNot(others, hn::Sub(others, All(kEachByte))),
                 All(kEachByte << 7));
}

// Loads the word at `skip` bytes past each of `starts`. May write garbage after
// the last word, up to a whole vector.
template <typename T>
HWY_INLINE void LoadWords(const T* const* HWY_RESTRICT starts, size_t count,
                          uint64_t* HWY_RESTRICT words, size_t skip = 0) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
  // Gathers are slow on AMD, and on Intel CPUs older than those with FP16,
  // whose microcode slows them down to mitigate Downfall.
  if (__builtin_cpu_supports("avx512fp16")) {
    for (size_t i = 0; i < count; i += kWordLanes) {
      const auto wanted = static_cast<__mmask8>(
          _bzhi_u32(0xFF, std::min(count - i, kWordLanes)));
      const WordVector places = hn::Add(
          WordVector{_mm512_maskz_loadu_epi64(wanted, starts + i)}, All(skip));
      _mm512_storeu_si512(
          words + i, _mm512_mask_i64gather_epi64(_mm512_setzero_si512(), wanted,
                                                 places.raw, nullptr, 1));
    }
    return;
  }
#endif
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) {
    uint64_t word =
        LoadBytes<uint64_t>(reinterpret_cast<const char*>(starts[i]) + skip);
    // Keeps the compiler from making a gather of the loop.
    asm("" : "+r"(word));
    words[i] = word;
  }
}

}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FTRL_IO_ROWS_WORDS_INL_H_
