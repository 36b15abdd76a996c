// Finds the separators in lines of tokens: white space, `:` and `|`.

#ifndef FTRL_IO_TOKENS_TOKEN_SCAN_H_
#define FTRL_IO_TOKENS_TOKEN_SCAN_H_

#include "absl/strings/string_view.h"
#include "io/rows/text_spans.h"

namespace ftrl {

struct TokenMarks : Marks {
  bool has_comments = false;  // If not set, no line has a `#`.
};

// Scans the first `max_lines` lines of `text`, which ends with a line feed and
// lies in a Buffer.
void ScanTokens(absl::string_view text, size_t max_lines, TokenMarks& marks);

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_TOKEN_SCAN_H_
