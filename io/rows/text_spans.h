// Positions within text, stored as flat arrays for SIMD code.

#ifndef FTRL_IO_ROWS_TEXT_SPANS_H_
#define FTRL_IO_ROWS_TEXT_SPANS_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "io/base/buffer.h"

namespace ftrl {

// A list of pieces of text, which it does not own. 64 bytes must be readable
// from the start of each piece, and from its end.
struct TextSpans {
  size_t size() const { return starts.size(); }
  absl::string_view operator[](size_t i) const { return {starts[i], sizes[i]}; }

  void Resize(size_t count) {
    starts.Resize(count);
    sizes.Resize(count);
  }
  void Add(absl::string_view text) {
    starts.Add(text.data());
    sizes.Add(text.size());
  }

  Buffer<const char*> starts;
  Buffer<uint64_t> sizes;
};

// A set of ASCII bytes, in a form that a vector can test with table lookups.
struct ByteSet {
  // `bytes` must be ASCII.
  explicit ByteSet(absl::string_view bytes) {
    for (const char c : bytes) by_low_nibble[c & 15] |= 1 << (c >> 4 & 7);
  }

  bool Contains(char c) const {
    const auto byte = static_cast<uint8_t>(c);
    return (by_low_nibble[byte & 15] >> (byte >> 4) & 1) != 0;
  }

  // Bit h of entry l is set if the byte 16 * h + l is in the set.
  alignas(16) std::array<uint8_t, 16> by_low_nibble = {};
};

// The positions of the separators in some lines of text. SIMD scanners find
// them, so that parsers can step from cell to cell without reading every byte.
struct Marks {
  void Clear() {
    offsets.Clear();
    offsets.Add(~uint32_t{0});
    line_ends.Clear();
  }
  // Discards any lines after the first `max_lines`, and updates `bytes`.
  void KeepLines(size_t max_lines) {
    line_ends.Resize(std::min(line_ends.size(), max_lines));
    bytes = line_ends.empty() ? 0 : offsets[line_ends.back()] + 1;
  }

  // The offset of each separator and line feed. The first item is -1, and
  // stands for a line feed before the text.
  Buffer<uint32_t> offsets;
  Buffer<uint32_t> line_ends;  // Which of `offsets` are line feeds.
  size_t bytes = 0;            // The total size of the lines.
  // If true, the lines contain only ASCII and no NUL.
  bool ascii = false;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_TEXT_SPANS_H_
