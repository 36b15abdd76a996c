// Finds the header of a table that may have a title or comments above it. The
// header is the first line that names the label, or most of a model's features.

#ifndef FTRL_IO_SCHEMA_HEADER_FINDER_H_
#define FTRL_IO_SCHEMA_HEADER_FINDER_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "io/schema/input_request.h"

namespace ftrl {

// Returns whether a file that starts with `line` is expected to be a table with
// a header, and no flag says how many lines lie above that.
bool SeeksHeader(const InputState& input, const std::string& path,
                 absl::string_view line);

// Returns how many of `lines`, which are whole, lie above the header. That is 0
// if none is a header, or if a line above it is as wide and so may be a row.
// Returns nullopt if later lines could change the answer.
std::optional<size_t> LinesAboveHeader(const InputState& input,
                                       absl::string_view lines);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_HEADER_FINDER_H_
