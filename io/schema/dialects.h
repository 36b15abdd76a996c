// Validates, merges and applies a Dialect, which says how a text file is
// written: its delimiter, number format, missing values, time format and so on.

#ifndef FTRL_IO_SCHEMA_DIALECTS_H_
#define FTRL_IO_SCHEMA_DIALECTS_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "io/input.pb.h"
#include "io/rows/block.h"

namespace ftrl {

// Checks each dialect flag on its own.
absl::Status CheckDialect(const Dialect& asked);

// Overrides `stored` with the fields that are set in `asked`. The encoding is
// never stored. Missing values replace the stored ones, but the null words
// stay. Separators replace those of the same column, and a multi_separator that
// comes without any replaces them all. Merging `asked` again changes nothing.
void MergeDialect(const Dialect& asked, Dialect& stored);

// Returns the flags that reproduce how `dialect` reads missing values, numbers,
// escapes, times and partition folders. Each comes with its value, or "" if it
// takes none. The null words are left out, since most models have them.
std::vector<std::pair<std::string, std::string>> SpellingFlags(
    const Dialect& dialect);

// Returns the trimmed cells of one line, or none if the line is empty. If the
// dialect has no delimiter, DelimiterOfLine chooses one, given `expected`.
std::vector<std::string> CellsOfLine(absl::string_view line,
                                     const Dialect& dialect, char expected);

// Sets how `layout` reads numbers, lists, missing values and times.
absl::Status ApplyDialect(const Dialect& dialect, FileLayout& layout);

// Sets the time window of `layout` from --since and --until. The layout must
// already have its columns and its dialect.
absl::Status ApplyWindow(const InputOptions& options, FileLayout& layout);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_DIALECTS_H_
