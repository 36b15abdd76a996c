#include "io/rows/scan.h"

#include <algorithm>
#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/rows/scan.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/base/keep_lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

constexpr size_t kChunk = 64;
constexpr size_t kRun = 8;
static_assert(kRun * kChunk < kBufferSlack);

// One bit for each byte of a chunk.
struct ChunkBits {
  uint64_t marks = 0;
  uint64_t line_feeds = 0;
  uint64_t untidy = 0;
  uint64_t not_ascii = 0;
};

template <bool kTable>
HWY_INLINE ChunkBits Classify(const char* chunk, char delimiter) {
  const hn::CappedTag<int8_t, kChunk> d;
  ChunkBits bits;
  for (size_t i = 0; i < kChunk; i += hn::Lanes(d)) {
    const auto add = [&](uint64_t& to, auto mask)
                         HWY_ATTR { to |= BitsOf(d, mask) << i; };
    const auto is = [&](auto bytes, char c)
                        HWY_ATTR { return hn::Eq(bytes, hn::Set(d, c)); };
    const auto* at = reinterpret_cast<const int8_t*>(chunk + i);
    const auto bytes = hn::LoadU(d, at);
    const auto line_feed = is(bytes, '\n');
    // The bytes are signed, so these take in all that is past ASCII.
    const auto not_ascii = hn::Lt(bytes, hn::Set(d, 1));
    const auto below_minus = hn::Lt(bytes, hn::Set(d, '-'));
    auto mark = hn::Or(line_feed, is(bytes, delimiter));
    auto harmless = mark;
    if constexpr (kTable) {
      harmless = hn::Or(
          mark, hn::And(is(bytes, '\r'), is(hn::LoadU(d, at + 1), '\n')));
    } else {
      const auto blank = hn::Or(mark, hn::Or(is(bytes, '\t'), is(bytes, '\r')));
      mark = hn::Or(blank, hn::Or(is(bytes, ':'), is(bytes, '|')));
      harmless = blank;
    }
    // Matches q, s, u and w in either case: `true` and `false` each have one.
    const auto wordy = is(hn::Or(bytes, hn::Set(d, 0x26)), 'w');
    add(bits.marks, mark);
    add(bits.line_feeds, line_feed);
    add(bits.not_ascii, not_ascii);
    add(bits.untidy, hn::Or(hn::AndNot(harmless, below_minus),
                            hn::Or(is(bytes, '.'), wordy)));
  }
  return bits;
}

// Writes `base` plus the place of each set bit, and junk after those.
HWY_INLINE void WriteOffsets(uint64_t bits, uint32_t base, uint32_t* out) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const hn::ScalableTag<uint32_t> d;
  auto offsets = hn::Add(hn::Iota(d, 0), hn::Set(d, base));
#pragma GCC unroll 4
  for (size_t i = 0; i < kChunk; i += 16, bits >>= 16) {
    const auto mask = hn::LoadMaskBits(d, reinterpret_cast<uint8_t*>(&bits));
    hn::StoreU(hn::Compress(offsets, mask), d, out);
    out += std::popcount(bits & 0xFFFF);
    offsets = hn::Add(offsets, hn::Set(d, 16));
  }
#else
  // Long fixed steps keep the loop's branch predictable.
  constexpr int kStep = 12;
  for (; bits != 0; out += kStep) {
#pragma GCC unroll 12
    for (int i = 0; i < kStep; ++i, bits &= bits - 1) {
      out[i] = base + std::countr_zero(bits);
    }
  }
#endif
}

template <bool kTable>
void Scan(absl::string_view text, char delimiter, size_t most_lines,
          Marks& marks) {
  marks.offsets.Clear();
  marks.offsets.Add(~uint32_t{0});
  marks.line_ends.Clear();
  uint32_t* const line_ends = marks.line_ends.Room(most_lines + kRun * kChunk);
  size_t lines = 0;
  uint64_t untidy = 0;
  uint64_t not_ascii = 0;
  // Classifying a run of chunks before writing any offsets keeps its loads from
  // waiting behind stores; see docs/architecture.md.
  for (size_t start = 0; start < text.size() && lines < most_lines;
       start += kRun * kChunk) {
    std::array<uint64_t, kRun> mark_bits;
    std::array<uint64_t, kRun> feed_bits;
    for (size_t k = 0; k < kRun; ++k) {
      const size_t at = start + k * kChunk;
      const ChunkBits bits = Classify<kTable>(text.data() + at, delimiter);
      uint64_t valid = ~uint64_t{0};
      if (at + kChunk > text.size()) [[unlikely]] {
        valid = at < text.size() ? ~(valid << (text.size() - at)) : 0;
      }
      mark_bits[k] = bits.marks & valid;
      feed_bits[k] = bits.line_feeds & valid;
      untidy |= bits.untidy & valid;
      not_ascii |= bits.not_ascii & valid;
    }
    size_t count = marks.offsets.size();
    marks.offsets.Room(kRun * kChunk);
    uint32_t* const offsets = marks.offsets.data();
    for (size_t k = 0; k < kRun; ++k) {
      const uint64_t bits = mark_bits[k];
      uint64_t feeds = feed_bits[k];
      WriteOffsets(bits, static_cast<uint32_t>(start + k * kChunk),
                   offsets + count);
      // Runs once even for no line feed, which spares a branch that often
      // misses.
      do {
        line_ends[lines] = static_cast<uint32_t>(
            count + std::popcount(bits & (feeds - 1) & ~feeds));
        lines += feeds != 0;
        feeds &= feeds - 1;
      } while (feeds != 0);
      count += std::popcount(bits);
    }
    marks.offsets.Keep(count - marks.offsets.size());
  }
  marks.line_ends.Keep(std::min(lines, most_lines));
  marks.bytes = marks.offsets[marks.line_ends.back()] + 1;
  marks.tidy = untidy == 0;
  marks.ascii = not_ascii == 0;
}

void ScanWith(absl::string_view text, bool table, char delimiter,
              size_t most_lines, Marks& marks) {
  (table ? Scan<true> : Scan<false>)(text, delimiter, most_lines, marks);
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {

HWY_EXPORT(ScanWith);

void ScanTable(absl::string_view text, char delimiter, size_t most_lines,
               Marks& marks) {
  HWY_DYNAMIC_DISPATCH(ScanWith)(text, true, delimiter, most_lines, marks);
}

void ScanTokens(absl::string_view text, size_t most_lines, Marks& marks) {
  HWY_DYNAMIC_DISPATCH(ScanWith)(text, false, ' ', most_lines, marks);
}

}  // namespace ftrl
#endif
