// Tells a title from the rows under it, for a file that may not have the title
// which `--skip-lines` expects.

#ifndef FTRL_IO_SCHEMA_TITLE_LINES_H_
#define FTRL_IO_SCHEMA_TITLE_LINES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "io/input.pb.h"

namespace ftrl {

enum class LineKind : uint8_t {
  kTitle,
  kContent,  // A row, or the header of a table that has one.
  kUnclear,
};

// Judges the first line of `head`, which is not blank, with the help of those
// under it. `title_lines` are still expected, that one among them. `names` are
// the columns of a file with no header.
LineKind ClassifyLine(absl::string_view head, uint64_t title_lines,
                      const Dialect& dialect, const Schema& schema,
                      const std::vector<std::string>& names);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_TITLE_LINES_H_
