#include "io/schema/partitions.h"

#include "absl/strings/str_split.h"
#include "io/base/text.h"

namespace ftrl {

std::vector<Partition> PartitionsOf(absl::string_view path) {
  std::vector<Partition> partitions;
  for (const absl::string_view folder :
       absl::StrSplit(path.substr(0, path.rfind('/') + 1), '/')) {
    const size_t equals = folder.find('=');
    if (equals == 0 || equals == absl::string_view::npos) continue;
    Partition partition = {ColumnName(PercentDecoded(folder.substr(0, equals))),
                           PercentDecoded(folder.substr(equals + 1))};
    if (!IsUtf8Text(partition.key) || !IsUtf8Text(partition.value))
      partition = {ColumnName(Printable(folder.substr(0, equals))),
                   Printable(folder.substr(equals + 1))};
    // The second is DuckDB's.
    if (partition.value == "__HIVE_DEFAULT_PARTITION__" ||
        partition.value == "NULL")
      partition.value.clear();
    std::erase_if(partitions, [&](const Partition& outer) {
      return outer.key == partition.key;
    });
    partitions.push_back(std::move(partition));
  }
  return partitions;
}

}  // namespace ftrl
