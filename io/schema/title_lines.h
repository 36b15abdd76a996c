// Distinguishes title lines from data, because a file may lack the title that
// --skip-lines expects.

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

// Classifies the first line of `head`, which must not be blank, using the lines
// below it as evidence. `title_lines` is the number of title lines still
// expected, including this one. `names` are the columns of a file that has no
// header.
LineKind ClassifyLine(absl::string_view head, uint64_t title_lines,
                      const Dialect& dialect, const Schema& schema,
                      const std::vector<std::string>& names);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_TITLE_LINES_H_
