// Turns the --cross flags into the crosses of a Schema.

#ifndef FTRL_IO_SCHEMA_CROSS_SPEC_H_
#define FTRL_IO_SCHEMA_CROSS_SPEC_H_

#include "absl/status/status.h"
#include "io/input.pb.h"

namespace ftrl {

// If `options` has crosses, replaces those of `schema` with them. Otherwise
// drops the crosses that use a column which is no longer a feature. The columns
// of `schema` must be final.
absl::Status ResolveCrosses(const InputOptions& options, Schema& schema);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_CROSS_SPEC_H_
