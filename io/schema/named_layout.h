// How to read rows that come one at a time and name their columns, as those of
// a server do.

#ifndef FTRL_IO_SCHEMA_NAMED_LAYOUT_H_
#define FTRL_IO_SCHEMA_NAMED_LAYOUT_H_

#include "absl/status/status.h"
#include "io/input.pb.h"
#include "io/rows/block.h"

namespace ftrl {

// Any column may be given by name, but the parts of a time. It fails if this
// machine lacks the time zone; `layout` is then whole but for its dialect.
absl::Status LayOutNamedRows(const Schema& schema, FileLayout& layout);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_NAMED_LAYOUT_H_
