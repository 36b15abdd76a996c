#include "io/schema/schema_resolver.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/base/hash_tables.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/schema/cross_spec.h"
#include "io/schema/history_spec.h"

namespace ftrl {
namespace {

bool IsInFlags(const InputRequest& request, const std::string& name) {
  return std::ranges::any_of(NamesInFlags(request), [&](const auto& named) {
    return named.second == name;
  });
}

bool IsListed(const auto& columns, const std::string& name) {
  return std::ranges::count(columns, name, &Column::name) > 0;
}

Column& AddColumn(const std::string& name, FileColumns& file) {
  Column& column = file.listed.emplace_back();
  column.set_name(name);
  return column;
}

void AddFolderColumns(const InputState& input, FileShape& shape,
                      FileColumns& file) {
  Names left_out;
  for (const auto& [key, value] : shape.folders) {
    if (IsListed(file.listed, key)) continue;
    if (input.dialect.partition_columns() ||
        (input.schema && (IsInFlags(input.request, key) ||
                          IsListed((*input.schema)->columns(), key)))) {
      AddColumn(key, file).set_source(Column::FOLDER);
      shape.layout.folder_values.push_back(value);
    } else {
      left_out.push_back(key);
    }
  }
  if (!left_out.empty() && !input.schema)
    shape.notes.push_back(
        absl::StrCat("these partition keys in folder names are not used: ",
                     ShortList(left_out),
                     ". Give --partition-columns to read them as columns"));
}

void AddTimeColumns(const std::string& time, FileColumns& file) {
  if (!IsListed(file.listed, time)) return;
  for (const TimePart part : {TimePart::kHour, TimePart::kWeekday}) {
    const std::string name = TimePartName(time, part);
    if (!IsListed(file.listed, name))
      AddColumn(name, file).set_source(Column::TIME_PART);
  }
}

// Copies all of `schema` except its crosses, of which there may be very many.
Schema WithoutCrosses(const Schema& schema) {
  Schema rest;
  *rest.mutable_dialect() = schema.dialect();
  *rest.mutable_columns() = schema.columns();
  *rest.mutable_ignored_fields() = schema.ignored_fields();
  *rest.mutable_role_globs() = schema.role_globs();
  if (schema.has_open()) rest.set_open(schema.open());
  if (schema.sums_unnamed_values()) rest.set_sums_unnamed_values(true);
  if (schema.float32_exponents()) rest.set_float32_exponents(true);
  if (schema.needs_base_margins()) rest.set_needs_base_margins(true);
  if (schema.has_classes()) rest.set_classes(schema.classes());
  if (schema.has_history()) *rest.mutable_history() = schema.history();
  return rest;
}

// Turns the ignored columns of a table's schema into ignored fields, for rows
// that have fields and no columns.
void DropColumns(Schema& schema) {
  for (const Column& column : schema.columns()) {
    if (column.role() == Column::IGNORED)
      schema.add_ignored_fields(column.name());
  }
  schema.clear_columns();
  schema.clear_open();
  schema.clear_role_globs();
}

// Completes `schema` with its crosses. Returns the stored schema itself if
// nothing has changed.
absl::StatusOr<SharedSchema> WithCrosses(const InputState& input,
                                         Schema schema) {
  const std::optional<SharedSchema>& stored = input.schema;
  if (stored && input.request.options.cross().empty()) {
    if (schema.SerializeAsString() ==
        WithoutCrosses(**stored).SerializeAsString())
      return *stored;
    *schema.mutable_crosses() = (*stored)->crosses();
  }
  FTRL_RETURN_IF_ERROR(ResolveCrosses(input.request.options, schema));
  return stored.value_or(SharedSchema()).ChangedTo(std::move(schema));
}

}  // namespace

bool FlagsNameAFolder(const InputRequest& request, const FileShape& shape) {
  return std::ranges::any_of(shape.folders, [&](const Partition& folder) {
    return std::ranges::count(shape.names, folder.key) == 0 &&
           IsInFlags(request, folder.key);
  });
}

absl::StatusOr<FileColumns> ListColumns(const InputState& input,
                                        FileShape& shape) {
  FileColumns file = {{}, shape.layout.names_columns, shape.maps};
  HashSet<absl::string_view> seen;
  for (const std::string& name : shape.names) {
    if (!name.empty() && !seen.insert(name).second)
      return DataError("two columns are called ", Quoted(name),
                       ". Rename one. If the file has no header, give "
                       "--no-header or --format criteo");
    Column& column = AddColumn(name, file);
    if (std::ranges::count(shape.maps, name) > 0)
      column.set_source(Column::MAP);
    if (shape.usual_roles.contains(name))
      column.set_role(shape.usual_roles.at(name));
  }
  // A packed file already holds the derived columns.
  if (!shape.layout.has_columns || shape.layout.packed) return file;

  AddFolderColumns(input, shape, file);
  if (const std::optional<std::string> time = input.TimeColumn())
    AddTimeColumns(*time, file);
  const InputOptions& options = input.request.options;
  if (IsListed(file.listed, "") && (!options.has_id() || !options.id().empty()))
    shape.notes.emplace_back(
        "a column with no name, such as a pandas index, is left out");
  return file;
}

absl::StatusOr<SharedSchema> ResolveSchema(const InputState& input,
                                           const FileShape& shape,
                                           const FileColumns& file) {
  const InputRequest& request = input.request;
  const FileLayout& layout = shape.layout;
  Schema schema = input.schema ? WithoutCrosses(**input.schema) : Schema();
  Dialect& dialect = *schema.mutable_dialect() = input.dialect;
  if (!dialect.has_format()) dialect.set_format(layout.format);
  if (HasFixedColumns(dialect.format())) dialect.set_header(false);

  if (!layout.has_columns) {
    DropColumns(schema);
    FTRL_RETURN_IF_ERROR(ApplyFieldOptions(request.options, schema));
  } else if (schema.columns().empty()) {
    FTRL_RETURN_IF_ERROR(AssignRoles(request, file, schema));
  } else {
    FTRL_RETURN_IF_ERROR(ReviseRoles(request, file, schema));
  }
  FTRL_RETURN_IF_ERROR(ResolveHistory(request, schema));
  if (!request.extends_schema) return WithCrosses(input, std::move(schema));

  if (layout.has_columns && !layout.packed && !layout.has_header) {
    // Later files with no header are read in the order of the schema.
    Schema without_history = schema;
    without_history.clear_history();
    FTRL_ASSIGN_OR_RETURN(const std::vector<Column> columns,
                          BindColumns(request, file, without_history));
    *schema.mutable_columns() = {columns.begin(), columns.end()};
  }
  if (shape.base_margins_beside) schema.set_needs_base_margins(true);
  return WithCrosses(input, std::move(schema));
}

}  // namespace ftrl
