// The part of LayoutBinder that adds the columns which folders and times give.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "io/base/globs.h"
#include "io/base/text.h"
#include "io/schema/layout_binder.h"
#include "io/schema/role_flags.h"

namespace ftrl {
std::vector<std::pair<absl::string_view, std::string>>
LayoutBinder::NamesInFlags() const {
  std::vector<std::pair<absl::string_view, std::string>> names;
  for (RoleFlag& role_flag : RoleFlagsOf(request_.options))
    names.emplace_back(role_flag.flag, std::move(role_flag.pattern));
  const auto add_joined = [&](absl::string_view flag, const auto& items) {
    for (const std::string& item : items) {
      if (flag == "--cross" && item == "none") continue;
      for (const absl::string_view name : absl::StrSplit(item, ':'))
        names.emplace_back(flag, ColumnName(name));
    }
  };
  for (const std::string& item : request_.options.add_columns())
    names.emplace_back("--add-columns", ColumnName(item));
  add_joined("--cross", request_.options.cross());
  add_joined("--by or --group", request_.keys);
  return names;
}

std::optional<std::string> LayoutBinder::TimeColumn() const {
  if (request_.options.has_time()) return ColumnName(request_.options.time());
  const Column* const stored =
      schema_ ? FindRole(**schema_, Column::TIME) : nullptr;
  return stored == nullptr ? std::nullopt : std::optional(stored->name());
}

bool LayoutBinder::IgnoresWhole(const std::string& name) const {
  const std::string inside = NestedName(name, "");
  bool ignored = false;
  for (int i = 0; schema_ && i < (*schema_)->columns_size(); ++i) {
    const Column& column = (*schema_)->columns(i);
    if (absl::StartsWith(column.name(), inside)) return false;
    ignored |= column.name() == name && column.role() == Column::IGNORED;
  }
  for (const auto& [flag, pattern] : NamesInFlags()) {
    if (absl::StartsWith(pattern, inside)) return false;
    ignored |= flag == "--ignore" && MatchesGlob(pattern, name);
  }
  return ignored;
}

bool LayoutBinder::IsWithinIgnored(const std::string& name) const {
  const auto& items = request_.options.ignore();
  return !schema_ &&
         std::any_of(items.begin(), items.end(), [&](const std::string& item) {
           return absl::StartsWith(name, NestedName(ColumnName(item), ""));
         });
}

void LayoutBinder::AddDerivedColumns(std::vector<Partition> folders,
                                     FileColumns& file, FileLayout& layout) {
  const auto is_listed = [&](const auto& columns, const std::string& name) {
    return std::any_of(
        columns.begin(), columns.end(),
        [&](const Column& column) { return column.name() == name; });
  };
  const auto add = [&](const std::string& name, Column::Source source) {
    Column& column = file.listed.emplace_back();
    column.set_name(name);
    column.set_source(source);
  };
  std::erase_if(folders, [&](const Partition& folder) {
    return is_listed(file.listed, folder.key);
  });
  const auto in_flags = [&](const Partition& folder) {
    const auto names = NamesInFlags();
    return std::any_of(names.begin(), names.end(), [&](const auto& named) {
      return named.second == folder.key;
    });
  };
  if (!schema_ && !dialect_.has_partition_columns() &&
      std::any_of(folders.begin(), folders.end(), in_flags))
    dialect_.set_partition_columns(true);

  Names left_out;
  for (const Partition& folder : folders) {
    if (dialect_.partition_columns() ||
        (schema_ &&
         (in_flags(folder) || is_listed((*schema_)->columns(), folder.key)))) {
      add(folder.key, Column::FOLDER);
      layout.folder_values.push_back(folder.value);
    } else {
      left_out.push_back(folder.key);
    }
  }
  if (!left_out.empty() && !schema_)
    Note(
        absl::StrCat("the names of folders are left out: ", ShortList(left_out),
                     "; --partition-columns makes them columns"));

  const std::optional<std::string> time = TimeColumn();
  if (!time || !is_listed(file.listed, *time)) return;
  for (const TimePart part : {TimePart::kHour, TimePart::kWeekday}) {
    const std::string name = TimePartName(*time, part);
    if (!is_listed(file.listed, name)) add(name, Column::TIME_PART);
  }
}

}  // namespace ftrl
