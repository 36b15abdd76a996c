// Finds the separators in lines of tokens with SIMD. The separators are space,
// tab, carriage return, line feed, `:` and `|`.

#ifndef FTRL_IO_TOKENS_TOKEN_SCAN_H_
#define FTRL_IO_TOKENS_TOKEN_SCAN_H_

#include "absl/strings/string_view.h"
#include "io/rows/text_spans.h"

namespace ftrl {

struct TokenMarks : Marks {
  bool has_comments = false;  // If false, no line contains a `#`.
};

// Replaces `marks` with those of the first `max_lines` lines of `text`. `text`
// must end with a line feed and be stored in a Buffer, because the scan reads
// past its end.
void ScanTokens(absl::string_view text, size_t max_lines, TokenMarks& marks);

// The tokens that follow a colon and do not end at one.
struct ValueTokens {
  TextSpans texts;
  Buffer<uint32_t> mark_indices;  // That of the colon before each text.
  Buffer<char> separators;        // Scratch space.
};

// Replaces `values` with those of the lines that ScanTokens found in `text`.
// There must be at least one line.
void FindValues(const char* text, const Marks& marks, ValueTokens& values);

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_TOKEN_SCAN_H_
