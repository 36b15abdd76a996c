// The second step of binding a file (see layout_binder.h): deciding the run's
// schema from its first file, the flags and any stored schema.

#ifndef FTRL_IO_SCHEMA_SCHEMA_RESOLVER_H_
#define FTRL_IO_SCHEMA_SCHEMA_RESOLVER_H_

#include "absl/status/statusor.h"
#include "io/crosses/shared_schema.h"
#include "io/schema/input_request.h"
#include "io/schema/roles.h"
#include "io/schema/sniffer.h"

namespace ftrl {

// Returns whether a flag names the key of one of the file's partition folders,
// and the file has no column of that name.
bool FlagsNameAFolder(const InputRequest& request, const FileShape& shape);

// Returns the columns of a file: its cells, followed by the columns derived
// from its folders and its time column. Adds the folders' values and any notes
// to `shape`.
absl::StatusOr<FileColumns> ListColumns(const InputState& input,
                                        FileShape& shape);

// Returns the schema of the run, given its first file. The result shares the
// stored schema if nothing changes.
absl::StatusOr<SharedSchema> ResolveSchema(const InputState& input,
                                           const FileShape& shape,
                                           const FileColumns& file);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_SCHEMA_RESOLVER_H_
