// Files that are no text in any of our formats, by their first bytes.

#ifndef FTRL_IO_FORMATS_FILE_KINDS_H_
#define FTRL_IO_FORMATS_FILE_KINDS_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace ftrl {

// `head` is the start of a file; five bytes are enough.
bool IsParquet(absl::string_view head);

// An error that says what `head`, the start of a file, is if it is not UTF-8
// text.
absl::Status CheckLooksLikeText(absl::string_view head);

}  // namespace ftrl

#endif  // FTRL_IO_FORMATS_FILE_KINDS_H_
