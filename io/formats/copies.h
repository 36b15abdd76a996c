// Detects inputs that would supply the same rows twice.

#ifndef FTRL_IO_FORMATS_COPIES_H_
#define FTRL_IO_FORMATS_COPIES_H_

#include <span>

#include "absl/status/status.h"
#include "io/files/input_path.h"

namespace ftrl {

// Returns an error if a file appears in `inputs` twice, under any names, or if
// `inputs` also has a copy of it in the same folder that is compressed
// differently, packed, or stored as Parquet.
absl::Status CheckNoCopies(std::span<const InputPath> inputs);

}  // namespace ftrl

#endif  // FTRL_IO_FORMATS_COPIES_H_
