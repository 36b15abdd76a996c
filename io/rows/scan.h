// Finds the separators in lines of text with SIMD, so that parsers step from
// cell to cell and never from byte to byte.

#ifndef FTRL_IO_ROWS_SCAN_H_
#define FTRL_IO_ROWS_SCAN_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "io/base/buffer.h"

namespace ftrl {

struct Marks {
  // Of each separator and line feed, after a first item of -1 that stands for
  // the line feed before the text.
  Buffer<uint32_t> offsets;
  Buffer<uint32_t> line_ends;  // Which of `offsets` are line feeds.
  size_t bytes = 0;            // In the lines that were scanned.
  // If set, the lines are ASCII with no quote, comment, padding, decimal point,
  // `true` or `false`: every cell can be hashed as it stands.
  bool tidy = false;
  // If set, they have no NUL and no byte past ASCII.
  bool ascii = false;
};

// Both scan the first `most_lines` lines of `text`, which ends with a line feed
// and lies in a Buffer.
void ScanTable(absl::string_view text, char delimiter, size_t most_lines,
               Marks& marks);
// The separators are white space, `:` and `|`.
void ScanTokens(absl::string_view text, size_t most_lines, Marks& marks);

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_SCAN_H_
