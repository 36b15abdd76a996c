// Keeps a mistyped command from destroying a file, or from writing one whose
// name misleads.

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
  kModel,        // Or a checkpoint.
  kExport,
  kTextExport,
  kPacked,
  kReport,
};

// Refuses a `path` that holds a file of another kind. Text may replace text,
// and anything may replace an empty file. The message does not name the path.
absl::Status CheckMayReplace(const std::string& path, OutputKind kind);

// Refuses a `path` whose extension promises a format or a compression that this
// kind of output is not written in. The message does not name the path.
absl::Status CheckOutputName(const std::string& path, OutputKind kind);

}  // namespace ftrl

#endif  // FTRL_IO_FORMATS_OUTPUT_CHECKS_H_
