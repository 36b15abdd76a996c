// SIMD helpers that scan text in chunks of 64 bytes. A result is a 64-bit mask
// with one bit for each byte.

// Highway includes this once for each target.
#if defined(FTRL_IO_ROWS_CHUNKS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FTRL_IO_ROWS_CHUNKS_INL_H_
#undef FTRL_IO_ROWS_CHUNKS_INL_H_
#else
#define FTRL_IO_ROWS_CHUNKS_INL_H_
#endif

#include <array>
#include <bit>
#include <cstdint>
#include <numeric>

#include "hwy/highway.h"
#include "io/base/keep_lanes-inl.h"
#include "io/rows/text_spans.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {

inline constexpr size_t kChunk = 64;

using Bytes = hn::CappedTag<int8_t, kChunk>;
using ByteVector = hn::Vec<Bytes>;

HWY_INLINE hn::Mask<Bytes> Is(ByteVector bytes, char c) {
  return hn::Eq(bytes, hn::Set(Bytes(), static_cast<int8_t>(c)));
}

// Returns the mask of the bytes that pass `test`, which takes a vector of
// bytes.
template <typename Test>
HWY_INLINE uint64_t BitsWhere(const char* chunk, const Test& test) {
  uint64_t bits = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < kChunk; i += hn::MaxLanes(Bytes())) {
    const auto* const at = reinterpret_cast<const int8_t*>(chunk + i);
    bits |= BitsOf(Bytes(), test(hn::LoadU(Bytes(), at))) << i;
  }
  return bits;
}

HWY_INLINE uint64_t BitsOfByte(const char* chunk, char c) {
  return BitsWhere(chunk,
                   [c](ByteVector bytes) HWY_ATTR { return Is(bytes, c); });
}

// Returns the mask of the bytes that are NUL or not ASCII. The bytes are
// signed, so one comparison finds both.
HWY_INLINE uint64_t BitsPastAscii(const char* chunk) {
  return BitsWhere(chunk, [](ByteVector bytes) HWY_ATTR {
    return hn::Lt(bytes, hn::Set(Bytes(), 1));
  });
}

// Returns the mask of the bytes, in the chunk at offset `at`, that lie within a
// text of `size` bytes.
HWY_INLINE uint64_t BitsWithin(size_t at, size_t size) {
  if (at + kChunk <= size) [[likely]]
    return ~uint64_t{0};
  return at < size ? ~(~uint64_t{0} << (size - at)) : 0;
}

// Returns the index of the lowest set bit, or an unspecified value if there is
// none. std::countr_zero would branch on that case, and often mispredict.
HWY_INLINE uint32_t LowestBit(uint64_t bits) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  return static_cast<uint32_t>(_tzcnt_u64(bits));
#else
  return std::countr_zero(bits | uint64_t{1} << 63);
#endif
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
// Returns the indices of the set bits, as bytes.
HWY_INLINE __m512i SetBitIndices(uint64_t bits) {
  alignas(64) static constexpr auto kIndices = [] {
    std::array<uint8_t, kChunk> indices = {};
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
  }();
  const __m512i indices = _mm512_load_si512(kIndices.data());
  return _mm512_mask_compress_epi8(indices, bits, indices);
}
#endif

// Writes `base` plus the index of each set bit to `out`. May write garbage
// after them.
HWY_INLINE void WriteOffsets(uint64_t bits, uint32_t base, uint32_t* out) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  const __m512i indices = SetBitIndices(bits);
  const auto write = [&](__m128i some, size_t at) HWY_ATTR {
    _mm512_storeu_si512(
        out + at, _mm512_add_epi32(_mm512_cvtepu8_epi32(some),
                                   _mm512_set1_epi32(static_cast<int>(base))));
  };
  write(_mm512_castsi512_si128(indices), 0);
  write(_mm512_extracti32x4_epi32(indices, 1), 16);
  if (std::popcount(bits) <= 32) return;
  write(_mm512_extracti32x4_epi32(indices, 2), 32);
  write(_mm512_extracti32x4_epi32(indices, 3), 48);
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const hn::ScalableTag<uint32_t> d;
  auto offsets = hn::Add(hn::Iota(d, 0), hn::Set(d, base));
#pragma GCC unroll 4
  for (size_t i = 0; i < kChunk; i += 16, bits >>= 16) {
    const auto mask = hn::LoadMaskBits(d, reinterpret_cast<uint8_t*>(&bits));
    hn::StoreU(hn::Compress(offsets, mask), d, out);
    out += std::popcount(bits & 0xFFFF);
    offsets = hn::Add(offsets, hn::Set(d, 16));
  }
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  const hn::ScalableTag<uint32_t> d;
  const hn::Rebind<uint8_t, decltype(d)> bytes;
  auto first = hn::Set(d, base);
#pragma GCC unroll 8
  for (size_t i = 0; i < kChunk; i += 8) {
    const uint64_t some = bits >> i & 0xFF;
    const auto places = hn::LoadU(bytes, kKeptParts<8, 1>[some].data());
    hn::StoreU(hn::Add(first, hn::PromoteTo(d, places)), d, out);
    out += std::popcount(some);
    first = hn::Add(first, hn::Set(d, 8));
  }
#else
  // Long fixed steps keep the loop's branch predictable.
  constexpr int kStep = 16;
  do {
#pragma GCC unroll 16
    for (int i = 0; i < kStep; ++i, bits &= bits - 1) {
      uint32_t offset = base + LowestBit(bits);
      // Keeps the compiler from packing the steps into a vector, lane by lane.
      asm("" : "+r"(offset));
      out[i] = offset;
    }
    out += kStep;
  } while (bits != 0);
#endif
}

// Appends to `marks` the separators of kRun consecutive chunks, which begin at
// offset `start`, and records which of them are line feeds.
template <size_t kRun>
HWY_INLINE void WriteMarks(const std::array<uint64_t, kRun>& mark_bits,
                           const std::array<uint64_t, kRun>& feed_bits,
                           size_t start, Marks& marks) {
  uint32_t* const offsets = marks.offsets.Room(kRun * kChunk);
  uint32_t* const line_ends = marks.line_ends.Room(kRun * kChunk);
  const size_t before = marks.offsets.size();
  size_t count = 0;
  size_t lines = 0;
  for (size_t k = 0; k < kRun; ++k) {
    const uint64_t bits = mark_bits[k];
    uint64_t feeds = feed_bits[k];
    WriteOffsets(bits, static_cast<uint32_t>(start + k * kChunk),
                 offsets + count);
    // Taking two steps even when there is no line feed avoids a branch that
    // would often be mispredicted.
    do {
#pragma GCC unroll 2
      for (int step = 0; step < 2; ++step, feeds &= feeds - 1) {
        line_ends[lines] = static_cast<uint32_t>(
            before + count + std::popcount(bits & (feeds - 1) & ~feeds));
        lines += feeds != 0;
      }
    } while (feeds != 0);
    count += std::popcount(bits);
  }
  marks.offsets.Keep(count);
  marks.line_ends.Keep(lines);
}

}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FTRL_IO_ROWS_CHUNKS_INL_H_
