// The text that rows are sliced or grouped by: a cell of a table, the names of
// a field's features, or LIBSVM's qid.

#ifndef FTRL_IO_SCHEMA_ROW_KEYS_H_
#define FTRL_IO_SCHEMA_ROW_KEYS_H_

#include <string>

#include "absl/status/statusor.h"
#include "io/packed.pb.h"
#include "io/rows/block.h"
#include "io/rows/row_batch.h"

namespace ftrl {

// Finds the column or field `name` in a file. `packed` is null for text.
absl::StatusOr<KeySource> FindKey(const std::string& name,
                                  const FileLayout& layout,
                                  const Schema& schema,
                                  const PackedHeader* packed);

// Sets those keys of `batch` that are not cells, which the parser has set.
// `features` has the same rows, with names, if any key is a field.
void FillKeys(const FileLayout& layout, const FieldTable& fields,
              const FeatureRows& features, RowBatch& batch);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_ROW_KEYS_H_
