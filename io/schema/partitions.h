// Folders named `key=value`, as Hive, Spark and DuckDB write them.

#ifndef FTRL_IO_SCHEMA_PARTITIONS_H_
#define FTRL_IO_SCHEMA_PARTITIONS_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ftrl {

struct Partition {
  bool operator==(const Partition&) const = default;

  std::string key;    // As a column's name.
  std::string value;  // Empty for null.
};

// Those of the folders in `path`, outermost first. Of two with one key, the
// inner counts.
std::vector<Partition> PartitionsOf(absl::string_view path);

}  // namespace ftrl

#endif  // FTRL_IO_SCHEMA_PARTITIONS_H_
