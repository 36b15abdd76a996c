// The third step of binding a file (see layout_binder.h): giving each of its
// columns the role that it has in the run's schema. This header also builds the
// layout for single rows that come without a file.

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

// Returns the complete layout of a file, or an error if the file does not fit
// the schema. The schema must already be resolved. `packed` is null unless the
// file is packed.
absl::StatusOr<FileLayout> BindFile(const InputState& input,
                                    const FileShape& shape,
                                    const FileColumns& file,
                                    const PackedHeader* packed);

// Sets `layout` for rows that arrive one at a time and name their columns, such
// as a server's requests. A row may name any column except those derived from
// the time.
//
// Fails if the model needs base margins but has no column for them, or if the
// dialect cannot be applied, as when this machine lacks the time zone. In the
// second case, `layout` is complete except for its dialect.
absl::Status LayOutNamedRows(const Schema& schema, FileLayout& layout);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_FILE_BINDING_H_
