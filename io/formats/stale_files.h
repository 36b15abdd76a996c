// Files in a folder that would give rows twice, or rows that were deleted.

#ifndef FTRL_IO_FORMATS_STALE_FILES_H_
#define FTRL_IO_FORMATS_STALE_FILES_H_

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "io/files/input_path.h"

namespace ftrl {

// `inputs` are files that were found in folders. Refuses a Delta, Iceberg or
// Hudi table that is known to have dead files among them, and a packed file
// beside its text. Returns a warning, or "", for a table that cannot be judged.
absl::StatusOr<std::string> CheckFolders(std::span<const InputPath> inputs);

}  // namespace ftrl

#endif  // FTRL_IO_FORMATS_STALE_FILES_H_
