// A table that comes through the Arrow C stream interface, as input.

#ifndef FTRL_IO_MEMORY_ARROW_ROWS_H_
#define FTRL_IO_MEMORY_ARROW_ROWS_H_

#include "io/files/input_path.h"
#include "io/memory/arrow_abi.h"
#include "io/memory/memory_rows.h"

namespace ftrl {

// Makes `open` the source of `input`, which needs a size if it is to be read
// more than once. A column of a type that cannot be read is kUnimplemented,
// unless it is ignored.
InputPath ArrowInput(InputPath input, ArrowOpener open, Targets targets = {});

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_ARROW_ROWS_H_
