#include "io/tables/table_scan.h"

#include <algorithm>
#include <array>
#include <bit>

#include "io/base/bytes.h"
#include "io/base/text.h"

// The code needs a vector's width at compile time.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_WANT_AVX3_DL  // For SetBitIndices.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/tables/table_scan.cc"
#include "hwy/foreach_target.h"
// These must follow foreach_target.h.
#include "hwy/highway.h"
#include "io/rows/chunks-inl.h"
#include "io/rows/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ftrl::HWY_NAMESPACE {
namespace {

// Tracks which bytes are inside quotes, one 64-byte chunk at a time. The text
// must begin at the start of a row, or at a separator outside quotes.
class QuoteTracker {
 public:
  // Masks with one bit for each byte of a chunk.
  struct Bits {
    uint64_t inside;          // Includes opening quotes, but not closing ones.
    uint64_t after_closing;   // The bytes that follow a closing quote.
    uint64_t padded_opening;  // Opening quotes that follow padding.
  };

  QuoteTracker(const char* text, char delimiter)
      : text_(text), delimiter_(delimiter) {}

  // Returns true if a chunk without quotes can be skipped.
  bool is_idle() const { return (inside_ | after_closing_) == 0; }

  // Prepares for the chunk at offset `at`, after chunks that were skipped.
  void SkipTo(size_t at) {
    starts_cell_ = at == 0 || IsSeparator(text_[at - 1]);
  }

  // Processes the chunk at offset `at`. `quotes` is the mask of its quotes, and
  // `separators` the mask of its delimiters and line feeds.
  HWY_INLINE Bits Step(size_t at, uint64_t quotes, uint64_t separators) {
    const uint64_t starts = separators << 1 | starts_cell_;
    starts_cell_ = separators >> 63;
    Bits bits = {};
    // Assume that the quotes pair up. If one would then open in the middle of a
    // cell, treat it as plain text and pair the remaining quotes again.
    while (true) {
      bits.inside = PrefixXor(quotes) ^ inside_;
      bits.after_closing = (quotes & ~bits.inside) << 1 | after_closing_;
      const uint64_t irregular =
          quotes & bits.inside &
          ~(starts | bits.after_closing | bits.padded_opening);
      if (irregular == 0) [[likely]]
        break;
      const int place = std::countr_zero(irregular);
      const uint64_t bit = uint64_t{1} << place;
      (FollowsPadding(at + place) ? bits.padded_opening : quotes) ^= bit;
    }
    inside_ = -(bits.inside >> 63);
    after_closing_ = (quotes & ~bits.inside) >> 63;
    return bits;
  }

 private:
  HWY_INLINE static uint64_t PrefixXor(uint64_t bits) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
    const hn::Full128<uint64_t> d;
    return hn::GetLane(
        hn::CLMulLower(hn::Set(d, bits), hn::Set(d, ~uint64_t{0})));
#else
#pragma GCC unroll 6
    for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
    return bits;
#endif
  }

  bool IsSeparator(char c) const { return (c == delimiter_) | (c == '\n'); }

  // Returns true if there is only padding between the cell's start and `at`.
  bool FollowsPadding(size_t at) const {
    while (at > 0 && !IsSeparator(text_[at - 1]) && IsPadding(text_[at - 1]))
      --at;
    return at == 0 || IsSeparator(text_[at - 1]);
  }

  const char* const text_;
  const char delimiter_;
  uint64_t inside_ = 0;  // All ones or all zeros.
  uint64_t after_closing_ = 0;
  uint64_t starts_cell_ = 1;
};

// Appends to `cells` each cell that contains a byte of the mask `bytes`.
// `before` is the number of marks in the earlier chunks.
HWY_NOINLINE void RecordUnusualCells(uint64_t bytes, uint64_t mark_bits,
                                     size_t before, Buffer<uint32_t>& cells) {
  for (; bytes != 0; bytes &= bytes - 1) {
    const auto cell = static_cast<uint32_t>(
        before - 1 + std::popcount(mark_bits & (bytes - 1) & ~bytes));
    if (cells.empty() || cells.back() != cell) cells.Add(cell);
  }
}

void ScanTable(absl::string_view text, char delimiter, bool quotes,
               size_t max_rows, TableMarks& marks) {
  // Several chunks are loaded before any of their offsets are stored. See "Load
  // first, then store" in docs/architecture.md.
  constexpr size_t kRun = 8;
  static_assert(kRun * kChunk < kBufferSlack);
  marks.Clear();
  marks.unusual_cells.Clear();
  marks.quoted = false;
  QuoteTracker tracker(text.data(), delimiter);
  uint64_t past_ascii = 0;
  for (size_t start = 0;
       start < text.size() && marks.line_ends.size() < max_rows;
       start += kRun * kChunk) {
    std::array<uint64_t, kRun> mark_bits;
    std::array<uint64_t, kRun> feed_bits;
    std::array<uint64_t, kRun> quote_bits;
    uint64_t any_quotes = 0;
    for (size_t k = 0; k < kRun; ++k) {
      const char* const chunk = text.data() + start + k * kChunk;
      const uint64_t within = BitsWithin(start + k * kChunk, text.size());
      const uint64_t feeds = BitsOfByte(chunk, '\n') & within;
      const uint64_t delimiters = BitsOfByte(chunk, delimiter) & within;
      past_ascii |= BitsPastAscii(chunk) & within;
      any_quotes |= quote_bits[k] = BitsOfByte(chunk, '"') & within;
      feed_bits[k] = feeds;
      mark_bits[k] = feeds | delimiters;
    }
    if (quotes && (any_quotes != 0 || !tracker.is_idle())) {
      marks.quoted = true;
      tracker.SkipTo(start);
      size_t before = marks.offsets.size();
      for (size_t k = 0; k < kRun; ++k) {
        const size_t at = start + k * kChunk;
        const QuoteTracker::Bits bits =
            tracker.Step(at, quote_bits[k], mark_bits[k]);
        const uint64_t returns = BitsOfByte(text.data() + at, '\r') &
                                 BitsOfByte(text.data() + at + 1, '\n');
        const uint64_t unusual =
            bits.padded_opening | (feed_bits[k] & bits.inside) |
            (bits.after_closing & ~(mark_bits[k] | returns));
        mark_bits[k] &= ~bits.inside;
        feed_bits[k] &= ~bits.inside;
        if (unusual != 0) [[unlikely]]
          RecordUnusualCells(unusual, mark_bits[k], before,
                             marks.unusual_cells);
        before += std::popcount(mark_bits[k]);
      }
    }
    WriteMarks(mark_bits, feed_bits, start, marks);
  }
  marks.KeepLines(max_rows);
  marks.ascii = past_ascii == 0;
}

size_t WholeQuotedRowBytes(absl::string_view text, char delimiter) {
  QuoteTracker tracker(text.data(), delimiter);
  size_t whole = 0;
  const auto step = [&](const char* chunk, size_t at) HWY_ATTR {
    uint64_t feeds = BitsOfByte(chunk, '\n');
    feeds &= ~tracker
                  .Step(at, BitsOfByte(chunk, '"'),
                        feeds | BitsOfByte(chunk, delimiter))
                  .inside;
    whole = std::max(whole, (at + std::bit_width(feeds)) & -size_t{feeds != 0});
  };
  size_t at = 0;
  for (; at + kChunk <= text.size(); at += kChunk) step(text.data() + at, at);
  std::array<char, kChunk> last = {};
  std::copy(text.begin() + at, text.end(), last.begin());
  step(last.data(), at);
  return whole;
}

void CellsAfter(const char* text, std::span<const uint32_t* const> first_marks,
                size_t column, TextSpans& cells) {
  const hn::CappedTag<uint64_t, 8> d;
  uint64_t* HWY_RESTRICT const sizes = cells.sizes.data();
  auto* const starts = reinterpret_cast<uint64_t*>(cells.starts.data());
  // The marks before and after a cell are adjacent, so one load fetches both.
  LoadWords(first_marks.data(), first_marks.size(), sizes,
            column * sizeof(uint32_t));
  const auto base = hn::Set(d, reinterpret_cast<uintptr_t>(text));
  for (size_t i = 0; i < first_marks.size(); i += hn::MaxLanes(d)) {
    const auto both = hn::LoadU(d, sizes + i);
    const auto begin =
        hn::And(hn::Add(both, hn::Set(d, 1)), hn::Set(d, 0xFFFFFFFF));
    hn::StoreU(hn::Add(base, begin), d, starts + i);
    hn::StoreU(hn::Sub(hn::ShiftRight<32>(both), begin), d, sizes + i);
  }
}

void SplitItems(const TextSpans& cells, char separator, uint32_t first_item,
                uint32_t* starts, TextSpans& items) {
  // Items are written eight at a time. Most cells then need only one iteration,
  // which makes the loop's branch predictable.
  constexpr int kStep = 8;
  size_t count = 0;
  for (size_t c = 0; c < cells.size(); ++c) {
    const absl::string_view cell = cells[c];
    starts[c] = first_item + static_cast<uint32_t>(count);
    const char* item = cell.data();
    // The end of the cell counts as a separator.
    for (size_t at = 0; at <= cell.size(); at += kChunk) {
      const char* const chunk = cell.data() + at;
      const uint64_t within = BitsWithin(at, cell.size());
      const uint64_t ends =
          (BitsOfByte(chunk, separator) & within) | (within + 1);
      if (ends == 0) continue;
      items.Resize(count + kChunk);
      const char** item_start = &items.starts[count];
      uint64_t* item_size = &items.sizes[count];
      for (uint64_t left = ends; left != 0;) {
#pragma GCC unroll 8
        for (int k = 0; k < kStep; ++k, left &= left - 1) {
          const char* end = chunk + LowestBit(left);
          asm("" : "+r"(end));  // As in WriteOffsets.
          *item_start++ = item;
          *item_size++ = end - item;
          item = end + 1;
        }
      }
      count += std::popcount(ends);
      item = chunk + std::bit_width(ends);
    }
  }
  items.Resize(count);
}

HWY_INLINE uint64_t BitsInSet(const char* chunk, const ByteSet& set) {
  return BitsWhere(chunk, [&](ByteVector bytes) HWY_ATTR {
#if HWY_TARGET == HWY_SCALAR
    return hn::FirstN(Bytes(), set.Contains(hn::GetLane(bytes)));
#else
    alignas(16) static constexpr std::array<uint8_t, 16> kBitOfHighNibble = {
        1, 2, 4, 8, 16, 32, 64, 128};
    const hn::RebindToUnsigned<Bytes> d;
    const auto codes = hn::BitCast(d, bytes);
    const auto members =
        hn::TableLookupBytes(hn::LoadDup128(d, set.by_low_nibble.data()),
                             hn::And(codes, hn::Set(d, 15)));
    const auto bit = hn::TableLookupBytes(
        hn::LoadDup128(d, kBitOfHighNibble.data()), hn::ShiftRight<4>(codes));
    return hn::Ne(hn::BitCast(Bytes(), hn::And(members, bit)), hn::Zero(Bytes()));
#endif
  });
}

// Writes the address of each byte of `chunk` that is in the mask `bits`, and
// returns their number. May write garbage after them.
HWY_INLINE size_t WriteAddresses(const char* chunk, uint64_t bits,
                                 uint64_t* out) {
  constexpr int kStep = 8;  // As in SplitItems.
  const size_t count = std::popcount(bits);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  __m512i indices = SetBitIndices(bits);
  size_t at = 0;
  do {
    const WordVector some = {
        _mm512_cvtepu8_epi64(_mm512_castsi512_si128(indices))};
    hn::StoreU(hn::Add(some, All(reinterpret_cast<uintptr_t>(chunk))), kWords,
               out + at);
    indices = _mm512_alignr_epi64(indices, indices, 1);
  } while ((at += kStep) < count);
#else
  do {
#pragma GCC unroll 8
    for (int k = 0; k < kStep; ++k, bits &= bits - 1) {
      uint64_t address = reinterpret_cast<uintptr_t>(chunk) + LowestBit(bits);
      asm("" : "+r"(address));  // As in WriteOffsets.
      *out++ = address;
    }
  } while (bits != 0);
#endif
  return count;
}

// A list such as `['a', 'b']` has three empty or blank pieces for each item.
// Finding the runs of other bytes spares the hasher from all of them.
void SplitItemsAtAny(const TextSpans& cells, const ByteSet& separators,
                     uint32_t first_item, uint32_t* starts, TextSpans& items) {
  const ByteSet set = separators;  // A copy can stay in a register.
  size_t begun = 0;
  size_t ended = 0;
  for (size_t c = 0; c < cells.size(); ++c) {
    const absl::string_view cell = cells[c];
    starts[c] = first_item + static_cast<uint32_t>(begun);
    uint64_t carry = 1;
    for (size_t at = 0; at <= cell.size(); at += kChunk) {
      const char* const chunk = cell.data() + at;
      uint64_t gaps = BitsInSet(chunk, set) | ~BitsWithin(at, cell.size());
      gaps |= BitsOfByte(chunk, ' ') & (gaps << 1 | carry);
      const uint64_t after_gap = gaps << 1 | carry;
      carry = gaps >> 63;
      items.Resize(begun + kChunk);
      begun +=
          WriteAddresses(chunk, after_gap & ~gaps,
                         reinterpret_cast<uint64_t*>(&items.starts[begun]));
      ended += WriteAddresses(chunk, gaps & ~after_gap, &items.sizes[ended]);
    }
  }
  items.Resize(begun);
  const auto* const begins = reinterpret_cast<uint64_t*>(items.starts.data());
  uint64_t* const sizes = items.sizes.data();
  for (size_t i = 0; i < begun; i += kWordLanes) {
    hn::StoreU(
        hn::Sub(hn::LoadU(kWords, sizes + i), hn::LoadU(kWords, begins + i)),
        kWords, sizes + i);
  }
}

}  // namespace
}  // namespace ftrl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ftrl {
namespace {

// Returns the offset of a separator at or after `from` that is outside quotes
// regardless of the earlier text, or npos. An undoubled quote after ordinary
// text either closes a cell or is plain text, so the next separator qualifies.
size_t FindUnquotedSeparator(absl::string_view text, size_t from,
                             char delimiter) {
  const std::array separators = {delimiter, '\n'};
  for (size_t at = text.find('"', from); at < text.size() - 1;
       at = text.find('"', at + 1)) {
    const char before = text[at - 1];
    if (before != '"' && before != delimiter && before != '\n' &&
        !IsPadding(before) && text[at + 1] != '"')
      return text.find_first_of({separators.data(), separators.size()}, at);
  }
  return absl::string_view::npos;
}

}  // namespace

HWY_EXPORT(ScanTable);
HWY_EXPORT(WholeQuotedRowBytes);
HWY_EXPORT(SplitItems);
HWY_EXPORT(SplitItemsAtAny);
HWY_EXPORT(CellsAfter);

void ScanTable(absl::string_view text, char delimiter, bool quotes,
               size_t max_rows, TableMarks& marks) {
  HWY_DYNAMIC_DISPATCH(ScanTable)(text, delimiter, quotes, max_rows, marks);
}

size_t WholeRowBytes(absl::string_view text, char delimiter, bool quotes) {
  const size_t quote = quotes ? text.find('"') : absl::string_view::npos;
  const size_t before_quote = text.rfind('\n', quote) + 1;
  if (quote == absl::string_view::npos) return before_quote;
  const auto from = [&](size_t start) {
    return HWY_DYNAMIC_DISPATCH(WholeQuotedRowBytes)(text.substr(start),
                                                     delimiter);
  };
  // Splitting a file into blocks runs on one thread, so try to scan only the
  // end of the text.
  for (size_t back = 128; back < text.size() - quote; back *= 8) {
    const size_t start =
        FindUnquotedSeparator(text, text.size() - back, delimiter);
    if (start == absl::string_view::npos) continue;
    if (const size_t whole = from(start); whole > 0) return start + whole;
  }
  return before_quote + from(before_quote);
}

void CellsAfter(const char* text, std::span<const uint32_t* const> first_marks,
                size_t column, TextSpans& cells) {
  cells.Resize(first_marks.size());
  HWY_DYNAMIC_DISPATCH(CellsAfter)(text, first_marks, column, cells);
}

void SplitItems(const TextSpans& cells, char separator, uint32_t first_item,
                uint32_t* starts, TextSpans& items) {
  HWY_DYNAMIC_DISPATCH(SplitItems)(cells, separator, first_item, starts, items);
}

void SplitItemsAtAny(const TextSpans& cells, const ByteSet& separators,
                     uint32_t first_item, uint32_t* starts, TextSpans& items) {
  HWY_DYNAMIC_DISPATCH(SplitItemsAtAny)(cells, separators, first_item, starts,
                                        items);
}

}  // namespace ftrl
#endif
