// A table that comes through the Arrow C stream interface, as input.

#ifndef FTRL_IO_ARROW_ROWS_H_
#define FTRL_IO_ARROW_ROWS_H_

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "io/arrow_abi.h"
#include "io/memory_rows.h"

namespace ftrl {

// Starts a stream of record batches from the first row of the table `name`, and
// sets `rows` if it knows them. Any thread may call it, and the stream.
using ArrowOpener = std::function<absl::Status(
    const std::string& name, ArrowArrayStream& stream, int64_t& rows)>;

// Makes `open` the source of `input`, which needs a size if it is to be read
// more than once. A column of a type that cannot be read is kUnimplemented,
// unless it is ignored.
InputPath ArrowInput(InputPath input, ArrowOpener open, Targets targets = {});

}  // namespace ftrl

#endif  // FTRL_IO_ARROW_ROWS_H_
