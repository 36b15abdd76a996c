// The second step of binding a file: the first file of a run, the flags and any
// stored schema together decide the schema of the run.

#ifndef FTRL_IO_SCHEMA_SCHEMA_RESOLVER_H_
#define FTRL_IO_SCHEMA_SCHEMA_RESOLVER_H_

#include "absl/status/statusor.h"
#include "io/crosses/shared_schema.h"
#include "io/schema/input_request.h"
#include "io/schema/roles.h"
#include "io/schema/sniffer.h"

namespace ftrl {

// Returns whether a flag names the key of one of the file's folders.
bool FlagsNameAFolder(const InputRequest& request, const FileShape& shape);

// Returns the columns of any file: its cells, and then those that its folders
// and its time column give. It adds the folders' values and a note to `shape`.
absl::StatusOr<FileColumns> ListColumns(const InputState& input,
                                        FileShape& shape);

// Returns the schema of the run, given its first file. The result shares the
// stored schema if nothing changes.
absl::StatusOr<SharedSchema> ResolveSchema(const InputState& input,
                                           const FileShape& shape,
                                           const FileColumns& file);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_SCHEMA_RESOLVER_H_
