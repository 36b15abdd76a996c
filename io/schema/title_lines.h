// Distinguishes title lines from rows in a file with no header, which may lack
// the title that a model's --skip-lines expects. header_finder.h serves other
// files.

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
  kContent,  // A row.
  kUnclear,
};

// Classifies the first line of `head`, which must not be blank, using the lines
// below it as evidence.  `names` are the columns of a file that has no
// header.
LineKind ClassifyLine(absl::string_view head, const Dialect& dialect,
                      const Schema& schema,
                      const std::vector<std::string>& names);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_TITLE_LINES_H_
