// Finds and fills in row keys. A key is the text that rows are sliced or
// grouped by, such as a table cell, the names of a field's features, or
// LIBSVM's qid.

#ifndef FTRL_IO_SCHEMA_ROW_KEYS_H_
#define FTRL_IO_SCHEMA_ROW_KEYS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/packed.pb.h"
#include "io/rows/block.h"
#include "io/rows/row_batch.h"

namespace ftrl {

// Returns where to find each of `names` in a file. A name is a column, a field,
// a part of the time, or a pair `a:b` of those. The result has one entry for
// each name, followed by the halves of the pairs. `packed` is null unless the
// file is packed.
absl::StatusOr<std::vector<KeySource>> FindKeys(
    const std::vector<std::string>& names, const FileLayout& layout,
    const Schema& schema, const PackedHeader* packed);

// Separates the two halves in the text of a pair.
inline constexpr absl::string_view kPairSeparator = " : ";

// Sets the keys of `batch`, except for cells, which the parser has already set.
// Of the keys that are fields, it sets only those of the kind `from_features`,
// for which `features` must hold the same rows, with names.
void FillKeys(const FileLayout& layout, const FieldTable& fields,
              const FeatureRows& features, RowBatch& batch,
              KeySource::Kind from_features = KeySource::Kind::kField);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_ROW_KEYS_H_
