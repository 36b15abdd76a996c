// Distinguishes title lines from rows in a file with no header, which may lack
// the title that a model's --skip-lines expects. header_finder.h serves other
// files.

#ifndef FTRL_IO_SCHEMA_TITLE_LINES_H_
#define FTRL_IO_SCHEMA_TITLE_LINES_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "io/schema/input_request.h"

namespace ftrl {

enum class LineKind : uint8_t {
  kTitle,
  kContent,  // A row.
  kUnclear,
};

// Classifies the first line of `head`, which must not be blank, using the lines
// below it as evidence. `input` must have a schema.
LineKind ClassifyLine(const InputState& input, absl::string_view head);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_TITLE_LINES_H_
