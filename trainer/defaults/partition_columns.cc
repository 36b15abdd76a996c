#include "trainer/defaults/partition_columns.h"

#include <algorithm>
#include <map>
#include <set>

#include "io/schema/open_schema.h"
#include "io/schema/roles.h"
#include "io/schema/sniffer.h"

namespace ftrl {

void ChoosePartitions(const std::vector<std::string>& paths,
                      const std::vector<InputPath>& inputs,
                      const Schema& schema, InputOptions& chosen) {
  std::map<std::string, std::set<std::string>> values;
  std::map<std::string, size_t> files;
  for (const InputPath& input : inputs) {
    for (const Partition& folder :
         PartitionsOf(input.stamp ? input.path : "")) {
      values[folder.key].insert(folder.value);
      ++files[folder.key];
    }
  }
  // The files of a partitioned table all have the same keys.
  if (std::ranges::any_of(files, [&](const auto& entry) {
        return entry.second < inputs.size();
      }))
    return;
  // A folder above all that the user named, such as `run=3`, is not part of the
  // table, and later rows may lie elsewhere.
  Names outer;
  for (const std::string& path : paths) {
    for (const Partition& folder : PartitionsOf(path + "/")) {
      if (values.contains(folder.key) && values[folder.key].size() == 1) {
        values.erase(folder.key);
        outer.push_back(folder.key);
      }
    }
  }
  const Names listed = ColumnNames(schema);
  const auto is_listed = [&](const std::string& key) {
    return std::ranges::count(listed, key) > 0;
  };
  if (schema.dialect().partition_columns() ||
      std::ranges::all_of(
          values, [&](const auto& entry) { return is_listed(entry.first); }))
    return;
  chosen.mutable_dialect()->set_partition_columns(true);
  for (const std::string& key : outer) {
    if (!is_listed(key)) chosen.add_ignore(key);
  }
}

}  // namespace ftrl
