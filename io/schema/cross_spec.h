// From `--cross` to the crosses of a Schema.

#ifndef FTRL_IO_SCHEMA_CROSS_SPEC_H_
#define FTRL_IO_SCHEMA_CROSS_SPEC_H_

#include "absl/status/status.h"
#include "io/input.pb.h"

namespace ftrl {

// Sets the crosses of `schema`, whose columns are final, if `options` has any.
// Otherwise drops those that name a column which is no longer a feature.
absl::Status ResolveCrosses(const InputOptions& options, Schema& schema);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_CROSS_SPEC_H_
