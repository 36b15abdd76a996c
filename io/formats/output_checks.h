// Checks on output paths that keep a mistyped command from destroying a file,
// or from writing one with a misleading name.

#ifndef FTRL_IO_FORMATS_OUTPUT_CHECKS_H_
#define FTRL_IO_FORMATS_OUTPUT_CHECKS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace ftrl {

// What an output holds.
enum class OutputKind : uint8_t {
  kRows,         // Generated rows, as text.
  kPredictions,  // Text.
  kConfig,       // Text.
  kModel,        // A model or a checkpoint.
  kExport,
  kTextExport,
  kPacked,
  kReport,
};

// Returns an error if `path` is an existing file with another kind of content.
// Text may replace text, and anything may replace an empty file. The message
// does not include the path.
absl::Status CheckMayReplace(const std::string& path, OutputKind kind);

// Returns an error if the extension of `path` implies a format or compression
// that this kind of output is not written in. The message does not include the
// path.
absl::Status CheckOutputName(const std::string& path, OutputKind kind);

}  // namespace ftrl

#endif  // FTRL_IO_FORMATS_OUTPUT_CHECKS_H_
