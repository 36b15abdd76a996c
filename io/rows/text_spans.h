// Many pieces of text, laid out for SIMD code to work on all at once.

#ifndef FTRL_IO_ROWS_TEXT_SPANS_H_
#define FTRL_IO_ROWS_TEXT_SPANS_H_

#include <algorithm>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "io/base/buffer.h"

namespace ftrl {

// 64 bytes must be readable from the start of each piece, and from its end.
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

// Where the separators lie in some lines of text. SIMD scanners find them, so
// that parsers step from cell to cell and never from byte to byte.
struct Marks {
  void Clear() {
    offsets.Clear();
    offsets.Add(~uint32_t{0});
    line_ends.Clear();
  }
  // Forgets any lines after the first `most`.
  void KeepLines(size_t max_lines) {
    line_ends.Resize(std::min(line_ends.size(), max_lines));
    bytes = line_ends.empty() ? 0 : offsets[line_ends.back()] + 1;
  }

  // Of each separator and line feed, after a first item of -1 that stands for
  // the line feed before the text.
  Buffer<uint32_t> offsets;
  Buffer<uint32_t> line_ends;  // Which of `offsets` are line feeds.
  size_t bytes = 0;            // In those lines.
  // If set, they have no NUL and no byte past ASCII.
  bool ascii = false;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_TEXT_SPANS_H_
