#include "io/schema/file_binding.h"

#include <algorithm>
#include <string>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/schema/dialects.h"
#include "io/schema/history_spec.h"
#include "io/schema/open_schema.h"
#include "io/schema/row_keys.h"

namespace ftrl {
namespace {

absl::Status CheckPackedRole(const Schema& packed, const Column& needed,
                             Column::Role packed_role) {
  // In an open schema, lists are read the same way under either role.
  const auto plain = [&](Column::Role role) {
    return packed.open() && role == Column::MULTI ? Column::CATEGORY : role;
  };
  if (needed.role() == Column::IGNORED ||
      plain(needed.role()) == plain(packed_role))
    return absl::OkStatus();
  return DataError("the column ", Quoted(needed.name()), " was packed as ",
                   RoleName(packed_role), ", but is needed as ",
                   RoleName(needed.role()),
                   ". Pack the original file again with that role");
}

absl::Status CheckPackedRoles(const Schema& packed, const Schema& run,
                              const FileLayout& layout) {
  bool has_time_parts = false;
  for (int i = 0; i < packed.columns_size(); ++i) {
    FTRL_RETURN_IF_ERROR(
        CheckPackedRole(packed, layout.columns[i], packed.columns(i).role()));
    has_time_parts |= packed.columns(i).source() == Column::TIME_PART &&
                      IsFeature(layout.columns[i].role());
  }
  if (has_time_parts &&
      packed.dialect().time_zone() != run.dialect().time_zone()) {
    return DataError("its hours were packed in the time zone ",
                     Quoted(packed.dialect().time_zone()),
                     ", but are needed in ", Quoted(run.dialect().time_zone()),
                     ". Pack the original file again");
  }
  if (!packed.open()) return absl::OkStatus();
  // Looking up a glob as if it were a name gives the role of the columns that
  // it matches.
  const LateRoles as_packed = RolesOfAll(packed);
  for (const auto* columns :
       {&run.columns(), &run.role_globs(), &packed.role_globs()}) {
    for (Column needed : *columns) {
      needed.set_role(
          layout.late_roles.Of(needed.name()).value_or(Column::IGNORED));
      FTRL_RETURN_IF_ERROR(CheckPackedRole(
          packed, needed,
          as_packed.Of(needed.name()).value_or(Column::IGNORED)));
    }
  }
  return absl::OkStatus();
}

// Refuses a packed file whose features are not those that the run needs.
absl::Status CheckPackedFits(const Schema& packed, const Schema& run,
                             const FileLayout& layout) {
  if (layout.has_columns)
    FTRL_RETURN_IF_ERROR(CheckPackedRoles(packed, run, layout));
  for (const std::string& glob : packed.ignored_fields()) {
    if (!std::ranges::binary_search(run.ignored_fields(), glob))
      return DataError("it was packed without the fields ", Quoted(glob),
                       ". Pack it again, or give the same --ignore");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<FileLayout> BindFile(const InputState& input,
                                    const FileShape& shape,
                                    const FileColumns& file,
                                    const PackedHeader* packed) {
  const InputRequest& request = input.request;
  const Schema& schema = **input.schema;
  FileLayout layout = shape.layout;
  layout.cells = shape.names.size();
  layout.sums_unnamed_values = schema.sums_unnamed_values();
  layout.float32_exponents = schema.float32_exponents();
  layout.needs_label = request.labels == Labels::kRequired;
  if (layout.has_columns) {
    FTRL_ASSIGN_OR_RETURN(layout.columns, BindColumns(request, file, schema));
    layout.has_id_column = layout.HasRole(Column::ID);
    layout.may_end_in_total = request.labels != Labels::kUnused &&
                              layout.HasRole(Column::IMPRESSIONS);
    layout.keeps_empty_rows =
        request.keeps_places && !layout.has_id_column && !layout.names_columns;
    layout.needs_label =
        request.labels != Labels::kUnused && layout.HasRole(Column::LABEL);
    if (layout.names_columns) {
      layout.late_roles = RolesInRun(request, schema);
      layout.late_lenient = LenientColumns(schema);
    }
    FTRL_RETURN_IF_ERROR(ApplyDialect(input.dialect, layout));
  }
  if (schema.needs_base_margins() && !request.only_describes &&
      !shape.base_margins_beside && !layout.HasRole(Column::BASE_MARGIN) &&
      layout.format != FORMAT_VW)
    return UsageError(
        "the model was trained with base margins, but these rows have none. "
        "Give them with --base-margin");
  FTRL_RETURN_IF_ERROR(ApplyWindow(request.options, layout));
  FTRL_ASSIGN_OR_RETURN(layout.keys,
                        FindKeys(request.keys, layout, schema, packed));
  if (packed != nullptr)
    FTRL_RETURN_IF_ERROR(CheckPackedFits(packed->schema(), schema, layout));

  // Without a header the unused label is still parsed, since a bad one is the
  // only sign that the columns are shifted.
  if (request.labels == Labels::kUnused && layout.has_header) {
    for (Column& column : layout.columns) {
      if (column.role() == Column::LABEL) column.set_role(Column::IGNORED);
    }
  }
  return layout;
}

absl::Status LayOutNamedRows(const Schema& schema, FileLayout& layout) {
  if (schema.needs_base_margins() &&
      std::ranges::count(schema.columns(), Column::BASE_MARGIN,
                         &Column::role) == 0) {
    return UsageError(
        "the model was trained with a separate array of base margins, which "
        "single rows cannot supply. Train it with the base margins as a "
        "column");
  }
  layout.sums_unnamed_values = schema.sums_unnamed_values();
  layout.float32_exponents = schema.float32_exponents();
  layout.columns = {schema.columns().begin(), schema.columns().end()};
  for (Column& column : layout.columns)
    column.set_role(RoleToRead(schema, column));
  const auto parts = std::stable_partition(
      layout.columns.begin(), layout.columns.end(), [](const Column& column) {
        return column.source() != Column::TIME_PART;
      });
  layout.cells = parts - layout.columns.begin();
  layout.names_columns = schema.open() || !schema.role_globs().empty();
  layout.late_roles = RolesOfUnlisted(schema);
  layout.late_lenient = LenientColumns(schema);
  layout.is_request = true;
  return ApplyDialect(schema.dialect(), layout);
}

}  // namespace ftrl
