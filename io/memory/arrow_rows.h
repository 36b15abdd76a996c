// Reads a table from the Arrow C stream interface.

#ifndef FTRL_IO_MEMORY_ARROW_ROWS_H_
#define FTRL_IO_MEMORY_ARROW_ROWS_H_

#include "io/files/input_path.h"
#include "io/memory/arrow_abi.h"
#include "io/memory/memory_rows.h"

namespace ftrl {

// Returns `input` with `open` as the source of its rows. `input` needs a size
// if it is to be read more than once. Reading fails with kUnimplemented if a
// column that is not ignored has an unsupported type.
InputPath ArrowInput(InputPath input, ArrowOpener open, Targets targets = {});

}  // namespace ftrl

#endif  // FTRL_IO_MEMORY_ARROW_ROWS_H_
