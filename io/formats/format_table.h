// Telling formats apart by name and by look.

#ifndef FTRL_IO_FORMATS_H_
#define FTRL_IO_FORMATS_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "io/input.pb.h"

namespace ftrl {

inline constexpr int kCriteoCounts = 13;
inline constexpr int kCriteoCategories = 26;

// As `--format` spells it.
std::string FormatName(Format format);

// From the extension under any suffix of zstd or gzip; else FORMAT_UNKNOWN.
Format FormatOfPath(absl::string_view path);

// From the first row, which has no line end; FORMAT_UNKNOWN if it is unclear.
Format FormatOfLine(absl::string_view line);

// Whether rows of both formats give features of the same kind.
bool SameFamily(Format a, Format b);

// The commonest of , ; | and tab outside quotes in `line`. A tab wins if it is
// `expected`, and so does any `expected` in a tie.
char DelimiterOfLine(absl::string_view line, char expected);

// `head` is the start of a file; five bytes are enough.
bool IsParquet(absl::string_view head);

// An error that says what `head`, the start of a file, is if it is not UTF-8
// text.
absl::Status CheckLooksLikeText(absl::string_view head);

}  // namespace ftrl

#endif  // FTRL_IO_FORMATS_H_
