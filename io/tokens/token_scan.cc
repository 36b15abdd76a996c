#include "io/tokens/token_scan.h"

#include <array>
#include <bit>

// The code needs a vector's width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_WANT_AVX3_DL  // For SetBitIndices.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/tokens/token_scan.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/rows/chunks-inl.h"
#include "io/rows/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

// Returns the mask of the separators other than line feeds.
HWY_INLINE uint64_t BitsOfSeparators(const char* chunk) {
  // No two of them have the same low four bits.
  alignas(16) static constexpr auto kByLowBits = [] {
    std::array<int8_t, 16> table = {};
    for (const int8_t c : {' ', '\t', '\r', ':', '|'}) table[c % 16] = c;
    return table;
  }();
  return BitsWhere(chunk, [](ByteVector bytes) HWY_ATTR {
    const ByteVector low = hn::And(bytes, hn::Set(Bytes(), 15));
#if HWY_TARGET == HWY_SCALAR
    return hn::Eq(bytes, hn::Set(Bytes(), kByLowBits[hn::GetLane(low)]));
#else
    return hn::Eq(bytes, hn::TableLookupBytes(hn::LoadDup128(Bytes(), kByLowBits.data()), low));
#endif
  });
}

void ScanTokens(absl::string_view text, size_t max_lines, TokenMarks& marks) {
  constexpr size_t kRun = 8;
  static_assert(kRun * kChunk < kBufferSlack);
  marks.Clear();
  uint64_t comments = 0;
  uint64_t past_ascii = 0;
  for (size_t start = 0;
       start < text.size() && marks.line_ends.size() < max_lines;
       start += kRun * kChunk) {
    std::array<uint64_t, kRun> mark_bits;
    std::array<uint64_t, kRun> feed_bits;
    for (size_t k = 0; k < kRun; ++k) {
      const char* const chunk = text.data() + start + k * kChunk;
      const uint64_t within = BitsWithin(start + k * kChunk, text.size());
      const uint64_t feeds = BitsOfByte(chunk, '\n');
      comments |= BitsOfByte(chunk, '#') & within;
      past_ascii |= BitsPastAscii(chunk) & within;
      feed_bits[k] = feeds & within;
      mark_bits[k] = (BitsOfSeparators(chunk) | feeds) & within;
    }
    WriteMarks(mark_bits, feed_bits, start, marks);
  }
  marks.KeepLines(max_lines);
  marks.ascii = past_ascii == 0;
  marks.has_comments = comments != 0;
}

// Writes the separator at each mark but the first to `out`, from index 1 on.
// May write up to two chunks of garbage after them.
HWY_INLINE void CopySeparators(const char* text, const Marks& marks,
                               char* HWY_RESTRICT out) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  for (size_t at = 0, count = 1, end = marks.bytes; at < end; at += kChunk) {
    const uint64_t bits =
        BitsOfSeparators(text + at) | BitsOfByte(text + at, '\n');
    const __m512i bytes = _mm512_loadu_si512(text + at);
    _mm512_storeu_si512(out + count,
                        _mm512_mask_compress_epi8(bytes, bits, bytes));
    count += std::popcount(bits);
  }
#else
  const uint32_t* const offsets = marks.offsets.data();
#pragma GCC unroll 8
  for (size_t i = 1, last = marks.line_ends.back(); i <= last; ++i)
    out[i] = text[offsets[i]];
#endif
}

void FindValues(const char* text, const Marks& marks, ValueTokens& values) {
  const hn::Rebind<uint32_t, Words> d;
  const size_t last = marks.line_ends.back();
  char* const separators = values.separators.Room(last + 2 * kChunk);
  CopySeparators(text, marks, separators);
  values.texts.Resize(last);
  values.mark_indices.Resize(last);
  const uint32_t* const offsets = marks.offsets.data();
  auto* const starts = reinterpret_cast<uint64_t*>(values.texts.starts.data());
  uint64_t* const sizes = values.texts.sizes.data();
  uint32_t* const indices = values.mark_indices.data();
  size_t count = 0;
  for (size_t first = 1; first < last; first += kChunk) {
    uint64_t bits = BitsOfByte(separators + first, ':') &
                    ~BitsOfByte(separators + first + 1, ':') &
                    BitsWithin(first, last);
    for (size_t i = first; i < first + kChunk;
         i += kWordLanes, bits >>= kWordLanes) {
      const uint64_t some = bits & ((1U << kWordLanes) - 1);
      const auto kept = [&](const uint32_t* from) HWY_ATTR {
        return hn::PromoteTo(kWords, KeepLanes(d, hn::LoadU(d, from), some));
      };
      const WordVector begin = hn::Add(kept(offsets + i), All(1));
      const WordVector end = kept(offsets + i + 1);
      hn::StoreU(hn::Add(begin, All(reinterpret_cast<uintptr_t>(text))), kWords,
                 starts + count);
      hn::StoreU(hn::Sub(end, begin), kWords, sizes + count);
      hn::StoreU(
          KeepLanes(
              d, hn::Add(hn::Iota(d, 0), hn::Set(d, static_cast<uint32_t>(i))),
              some),
          d, indices + count);
      count += std::popcount(some);
    }
  }
  values.texts.Resize(count);
  values.mark_indices.Resize(count);
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(ScanTokens);
HWY_EXPORT(FindValues);

void ScanTokens(absl::string_view text, size_t max_lines, TokenMarks& marks) {
  HWY_DYNAMIC_DISPATCH(ScanTokens)(text, max_lines, marks);
}

void FindValues(const char* text, const Marks& marks, ValueTokens& values) {
  HWY_DYNAMIC_DISPATCH(FindValues)(text, marks, values);
}

}  // namespace ftrl
#endif
