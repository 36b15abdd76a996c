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

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_TOKEN_SCAN_H_
