#include "io/tokens/token_scan.h"

#include <array>

// The code needs a vector's width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_WANT_AVX3_DL  // For SetBitIndices.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/tokens/token_scan.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/rows/chunks-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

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
      const uint64_t separators =
          BitsWhere(chunk, [](ByteVector bytes) HWY_ATTR {
            return hn::Or(hn::Or(Is(bytes, ' '),
                                 hn::Or(Is(bytes, '\t'), Is(bytes, '\r'))),
                          hn::Or(Is(bytes, ':'), Is(bytes, '|')));
          });
      const uint64_t feeds = BitsOfByte(chunk, '\n');
      comments |= BitsOfByte(chunk, '#') & within;
      past_ascii |= BitsPastAscii(chunk) & within;
      feed_bits[k] = feeds & within;
      mark_bits[k] = (separators | feeds) & within;
    }
    WriteMarks(mark_bits, feed_bits, start, marks);
  }
  marks.KeepLines(max_lines);
  marks.ascii = past_ascii == 0;
  marks.has_comments = comments != 0;
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(ScanTokens);

void ScanTokens(absl::string_view text, size_t max_lines, TokenMarks& marks) {
  HWY_DYNAMIC_DISPATCH(ScanTokens)(text, max_lines, marks);
}

}  // namespace ftrl
#endif
