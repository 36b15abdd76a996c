#include "io/schema/input_request.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/timestamp.h"
#include "io/schema/dialects.h"
#include "io/schema/history_spec.h"
#include "io/schema/role_flags.h"
#include "io/schema/roles.h"

namespace ftrl {

std::vector<std::pair<absl::string_view, std::string>> NamesInFlags(
    const InputRequest& request) {
  std::vector<std::pair<absl::string_view, std::string>> names;
  for (RoleFlag& role_flag : RoleFlagsOf(request.options))
    names.emplace_back(role_flag.flag, std::move(role_flag.pattern));
  for (const std::string& item : request.options.add_columns())
    names.emplace_back("--add-columns", ColumnName(item));
  const auto add_joined = [&](absl::string_view flag, const auto& items) {
    for (const std::string& item : items) {
      if (flag == "--cross" && item == "none") continue;
      for (const absl::string_view name : absl::StrSplit(item, ':'))
        names.emplace_back(flag, ColumnName(name));
    }
  };
  add_joined("--cross", request.options.cross());
  add_joined("--by or --group", request.keys);
  add_joined("--history", ColumnsInHistoryFlags(request.options));
  if (MayHaveHistory(request))
    std::erase_if(names, [](const auto& named) {
      return named.first != "--history" && EndsAsHistoryField(named.second);
    });
  return names;
}

InputState::InputState(InputRequest asked)
    : request(std::move(asked)), schema(request.stored) {
  InputOptions& options = request.options;
  if (schema) dialect = (*schema)->dialect();
  if (options.dialect().has_format() &&
      options.dialect().format() != dialect.format()) {
    dialect.clear_delimiter();
    if (HasFixedColumns(dialect.format())) dialect.clear_header();
  }
  MergeDialect(options.dialect(), dialect);
  if (!options.columns().empty()) dialect.set_header(false);

  // Ignoring the time column also ignores the columns that are made from it.
  const std::optional<std::string> time = TimeColumn();
  if (std::ranges::any_of(options.ignore(), [&](const std::string& item) {
        return ColumnName(item) == time;
      })) {
    options.add_ignore(TimePartName(*time, TimePart::kHour));
    options.add_ignore(TimePartName(*time, TimePart::kWeekday));
  }
}

const Column* InputState::Find(Column::Role role) const {
  return schema ? FindRole(**schema, role) : nullptr;
}

std::optional<std::string> InputState::TimeColumn() const {
  if (request.options.has_time()) return ColumnName(request.options.time());
  const Column* const stored = Find(Column::TIME);
  return stored == nullptr ? std::nullopt : std::optional(stored->name());
}

Format InputState::NamedFormat(const std::string& path) const {
  return request.options.dialect().has_format() ? dialect.format()
                                                : FormatOfPath(path);
}

Format InputState::ExpectedFormat(Format own) const {
  if (dialect.has_format()) return dialect.format();
  return schema ? (*schema)->dialect().format() : own;
}

Names InputState::HeaderlessNames() const {
  Names names;
  for (const std::string& name : request.options.columns())
    names.push_back(ColumnName(name));
  if (!names.empty() || !schema) return names;
  for (const Column& column : (*schema)->columns()) {
    if (column.source() == Column::CELL) names.push_back(column.name());
  }
  return names;
}

}  // namespace ftrl
