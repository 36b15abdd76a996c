// Finds inputs that would give the same rows twice.

#ifndef FTRL_IO_FORMATS_COPIES_H_
#define FTRL_IO_FORMATS_COPIES_H_

#include <span>

#include "absl/status/status.h"
#include "io/files/input_path.h"

namespace ftrl {

// Refuses a file that is among `inputs` twice, under any names, or that lies
// beside a copy of itself in another compression, packed, or as Parquet.
absl::Status CheckNoCopies(std::span<const InputPath> inputs);

}  // namespace ftrl

#endif  // FTRL_IO_FORMATS_COPIES_H_
