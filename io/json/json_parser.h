// Parsing and format detection for JSON Lines. The input is treated as a table
// whose rows name their columns, and a value produces the same features as its
// text would in CSV.

#ifndef FTRL_IO_JSON_JSON_PARSER_H_
#define FTRL_IO_JSON_JSON_PARSER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/rows/parser.h"

namespace ftrl {

// Returns a parser of JSON Lines. `layout` and `fields` must outlive it.
//
// If `layout.is_request` is set, the first row of each block is a context that
// the later rows share. Its features are output only once, in that first row.
// The context needs no base margin, but if it has one, the later rows inherit
// it. A key that has a value in both the context and a later row is an error.
std::unique_ptr<Parser> MakeJsonParser(const FileLayout& layout,
                                       ParseOptions options,
                                       FieldTable& fields);

// Guesses from one line whether a file is JSON.
bool LooksLikeJson(absl::string_view line);

// Returns whether a trimmed line opens or closes a Markdown code block.
bool IsCodeFence(absl::string_view line);
// Returns whether a trimmed line starts with `#` or `//`, or is a code fence.
// In a file, though not in a request, such a line is skipped like a blank one.
bool IsJsonComment(absl::string_view line);

// A column that was found in the first rows of a JSON file.
struct NamedColumn {
  std::string name;
  bool is_list = false;  // True if any row holds a list in it.
  bool is_null = true;  // True if all its values are null, empty or null words.
};

// Infers columns from the valid rows in `lines`. A key becomes a column if it
// is in the first such row, holds a list, or has a value in at least a quarter
// of the rows. If no row is valid, returns the error of the first row.
absl::StatusOr<std::vector<NamedColumn>> FirstJsonColumns(
    absl::string_view lines, const Dialect& dialect);

}  // namespace ftrl

#endif  // FTRL_IO_JSON_JSON_PARSER_H_
