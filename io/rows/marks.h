// Where the separators lie in some lines of text. SIMD scanners find them, so
// that parsers step from cell to cell and never from byte to byte.

#ifndef FTRL_IO_ROWS_MARKS_H_
#define FTRL_IO_ROWS_MARKS_H_

#include <algorithm>
#include <cstdint>

#include "io/base/buffer.h"

namespace ftrl {

struct Marks {
  void Clear() {
    offsets.Clear();
    offsets.Add(~uint32_t{0});
    line_ends.Clear();
  }
  // Forgets any lines after the first `most`.
  void KeepLines(size_t most) {
    line_ends.Resize(std::min(line_ends.size(), most));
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

#endif  // FTRL_IO_ROWS_MARKS_H_
