// Delta, Iceberg and other tables keep a log beside their files. Only the log
// says which files are live, so such a folder cannot be read as it lies.

#ifndef FTRL_IO_FORMATS_TABLE_FOLDERS_H_
#define FTRL_IO_FORMATS_TABLE_FOLDERS_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/files/input_path.h"

namespace ftrl {

// Gives the real paths of the live files of the table in `folder`, the oldest
// first. `kind` is "Delta" or "Iceberg". It must fail unless the rows of those
// files are exactly those of the table.
using TableLister = std::function<absl::StatusOr<std::vector<std::string>>(
    const std::string& kind, const std::string& folder)>;

// Of the `inputs` that lie in a table, it drops the dead ones that were found
// in a folder, and puts the others in the order of their commits. It refuses a
// dead file that was named, and a table that `list`, which may be null, cannot
// list.
absl::Status KeepLiveFiles(const TableLister& list,
                           std::vector<InputPath>& inputs);

}  // namespace ftrl

#endif  // FTRL_IO_FORMATS_TABLE_FOLDERS_H_
