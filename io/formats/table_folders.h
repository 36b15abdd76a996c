// Selects the live files of tables in formats such as Delta and Iceberg. Their
// folders also hold files that are no longer part of the table, and only the
// table's log tells which are which.

#ifndef FTRL_IO_FORMATS_TABLE_FOLDERS_H_
#define FTRL_IO_FORMATS_TABLE_FOLDERS_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/files/input_path.h"

namespace ftrl {

// A callback that returns the canonical paths of the live files of the table in
// `folder`, oldest first. `kind` is "Delta" or "Iceberg". It must fail unless
// the rows of those files are exactly the rows of the table.
using TableLister = std::function<absl::StatusOr<std::vector<std::string>>(
    const std::string& kind, const std::string& folder)>;

// Removes from `inputs` the files of tables that are not live, and sorts each
// table's live files into commit order. Fails if the user named such a dead
// file directly, if no inputs remain, or if `list`, which may be null, cannot
// list a table.
absl::Status KeepLiveFiles(const TableLister& list,
                           std::vector<InputPath>& inputs);

}  // namespace ftrl

#endif  // FTRL_IO_FORMATS_TABLE_FOLDERS_H_
