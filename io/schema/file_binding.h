// The third step of binding a file: giving each of its columns the role that it
// has in the run's schema.

#ifndef FTRL_IO_SCHEMA_FILE_BINDING_H_
#define FTRL_IO_SCHEMA_FILE_BINDING_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "io/input.pb.h"
#include "io/packed.pb.h"
#include "io/rows/block.h"
#include "io/schema/input_request.h"
#include "io/schema/roles.h"
#include "io/schema/sniffer.h"

namespace ftrl {

// Returns the whole layout of a file, or an error if it does not fit the
// schema, which must be settled. `packed` is null unless the file is packed.
absl::StatusOr<FileLayout> BindFile(const InputState& input,
                                    const FileShape& shape,
                                    const FileColumns& file,
                                    const PackedHeader* packed);

// How to read rows that come one at a time and name their columns, as those of
// a server do.

// Any column may be given by name, but the parts of a time. It fails if this
// machine lacks the time zone; `layout` is then whole but for its dialect.
absl::Status LayOutNamedRows(const Schema& schema, FileLayout& layout);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_FILE_BINDING_H_
