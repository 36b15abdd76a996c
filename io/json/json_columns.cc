#include "io/json/json_columns.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "io/json/json_walker.h"

namespace ftrl {
namespace {

// Lists the keys of one row.
struct ColumnLister {
  static bool OnNewKey(JsonKey& /*key*/) { return true; }
  static bool OnMisplacedObject(JsonKey& /*key*/, BadRow& /*fault*/) {
    return true;
  }
  void OnList(JsonKey& key) { Find(key).is_list = true; }
  bool OnValue(JsonKey& key, const JsonValue& value, BadRow& /*fault*/) {
    NamedColumn& column = Find(key);
    column.is_list |= value.lists > 0;
    column.is_null &= value.text.empty();
    return true;
  }

  NamedColumn& Find(const JsonKey& key) {
    const auto [place, is_new] = places.try_emplace(key.name, columns.size());
    if (is_new) columns.push_back({key.name});
    return columns[place->second];
  }

  HashMap<std::string, size_t> places;
  std::vector<NamedColumn> columns;
};

struct KeyUse {
  NamedColumn column;
  bool in_first_row;
  size_t filled_rows = 0;
};

}  // namespace

absl::StatusOr<std::vector<NamedColumn>> FirstJsonColumns(
    absl::string_view lines) {
  std::string first_cause;
  Buffer<char> padded;
  HashMap<std::string, size_t> places;
  std::vector<KeyUse> uses;
  size_t rows = 0;
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    if (Trim(line).empty()) continue;
    padded.Clear();
    padded.Append(line);
    padded.Add('\n');
    ColumnLister lister;
    JsonWalker walker(lister);
    if (!walker.Walk(Trim(View(padded).substr(0, line.size())))) {
      if (first_cause.empty()) first_cause = walker.fault().cause;
      continue;
    }
    for (const NamedColumn& column : lister.columns) {
      const auto [place, is_new] = places.try_emplace(column.name, uses.size());
      if (is_new) uses.push_back({column, rows == 0});
      KeyUse& use = uses[place->second];
      use.column.is_list |= column.is_list;
      use.column.is_null &= column.is_null;
      use.filled_rows += !column.is_null;
    }
    ++rows;
  }
  if (rows == 0) return DataError("the first row: ", first_cause);

  // A key that holds objects is no column, though it may be null or an empty
  // list.
  HashSet<absl::string_view> parents;
  for (const KeyUse& use : uses) {
    const absl::string_view name = use.column.name;
    for (size_t dot = name.find('.'); dot != absl::string_view::npos;
         dot = name.find('.', dot + 1))
      parents.insert(name.substr(0, dot));
  }
  std::vector<NamedColumn> columns;
  for (const KeyUse& use : uses) {
    if (use.column.is_null && parents.contains(use.column.name)) continue;
    if (use.in_first_row || use.column.is_list || 4 * use.filled_rows >= rows)
      columns.push_back(use.column);
  }
  return columns;
}

}  // namespace ftrl
