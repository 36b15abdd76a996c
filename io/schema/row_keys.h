// The text that rows are sliced or grouped by: a cell of a table, the names of
// a field's features, or LIBSVM's qid.

#ifndef FTRL_IO_SCHEMA_ROW_KEYS_H_
#define FTRL_IO_SCHEMA_ROW_KEYS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/packed.pb.h"
#include "io/rows/block.h"
#include "io/rows/row_batch.h"

namespace ftrl {

// Finds each of `names` in a file: a column, a field, a part of its time, or a
// pair `a:b` of those, whose halves come after all the rest. `packed` is null
// for text.
absl::StatusOr<std::vector<KeySource>> FindKeys(
    const std::vector<std::string>& names, const FileLayout& layout,
    const Schema& schema, const PackedHeader* packed);

// Between the texts of a pair.
inline constexpr absl::string_view kPairSeparator = " : ";

// Sets those keys of `batch` that are not cells, which the parser has set.
// `features` has the same rows, with names, if any key is a field.
void FillKeys(const FileLayout& layout, const FieldTable& fields,
              const FeatureRows& features, RowBatch& batch);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_ROW_KEYS_H_
