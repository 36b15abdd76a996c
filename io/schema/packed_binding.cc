// The part of LayoutBinder that reads the header of a packed file.

#include <algorithm>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/records.h"
#include "io/formats/format_table.h"
#include "io/packed/packed_parser.h"
#include "io/rows/feature_hash.h"
#include "io/rows/schema_upgrade.h"
#include "io/schema/dialects.h"
#include "io/schema/layout_binder.h"
#include "io/schema/open_schema.h"

namespace ftrl {
namespace {

absl::Status CheckPackedRole(const Schema& packed, const Column& needed,
                             Column::Role packed_role) {
  // A key's lists are read as such under either role.
  const auto plain = [&](Column::Role role) {
    return packed.open() && role == Column::MULTI ? Column::CATEGORY : role;
  };
  if (needed.role() == Column::IGNORED ||
      plain(needed.role()) == plain(packed_role))
    return absl::OkStatus();
  return DataError("the column ", Quoted(needed.name()), " was packed as ",
                   RoleName(packed_role), ", but is needed as ",
                   RoleName(needed.role()),
                   "; pack the text again with that role");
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
                     "; pack the text again");
  }
  if (!packed.open()) return absl::OkStatus();
  // A glob, taken as a name, stands for the columns that it matches.
  const LateRoles as_packed = LateRolesOf({}, Purpose::kEval, packed);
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

}  // namespace

absl::StatusOr<SharedLayout> LayoutBinder::BindPacked(
    uint32_t version, absl::string_view header) {
  if (last_.layout && last_.layout->packed && last_.header == header)
    return last_.layout;
  PackedHeader parsed;
  FTRL_RETURN_IF_ERROR(ParseStrictly(header, parsed));
  UpgradePackedSchema(version, *parsed.mutable_schema());
  FTRL_ASSIGN_OR_RETURN(FileLayout layout, BindPackedHeader(parsed));
  last_ = {std::make_shared<FileLayout>(std::move(layout)),
           {},
           std::string(header),
           {},
           {}};
  return last_.layout;
}

absl::StatusOr<FileLayout> LayoutBinder::BindPackedHeader(
    const PackedHeader& header) {
  if (header.hash_rule() != kHashRule) return NewerReleaseError();
  if (request_.needs_names && !header.has_names()) {
    return UsageError(
        "this needs the names of features, and the file was "
        "packed without --names");
  }
  const Schema& packed = header.schema();
  FileLayout layout = LayoutFor(packed.dialect().format());
  layout.packed = true;
  layout.names_columns = packed.open();
  layout.make_parser = MakePackedParser;
  if (!schema_) {
    schema_.emplace(packed);
    dialect_ = packed.dialect();
    MergeDialect(request_.options.dialect(), dialect_);
  }
  if (!SameFamily(layout.format, dialect_.has_format()
                                     ? dialect_.format()
                                     : (*schema_)->dialect().format())) {
    return DataError("it was packed from ", FormatName(layout.format),
                     ", but the model or the first file is of another format; "
                     "give --format ",
                     FormatName(layout.format), " if the features agree");
  }
  base_margins_beside_ = packed.needs_base_margins();
  FTRL_RETURN_IF_ERROR(Bind(ColumnNames(packed), {}, {}, layout));
  FTRL_RETURN_IF_ERROR(BindKeys(&header, layout));
  if (layout.has_columns) {
    FTRL_RETURN_IF_ERROR(CheckPackedRoles(packed, **schema_, layout));
  }
  const auto& ignored = (*schema_)->ignored_fields();
  for (const std::string& glob : packed.ignored_fields()) {
    if (!std::binary_search(ignored.begin(), ignored.end(), glob)) {
      return DataError("it was packed without the fields ", Quoted(glob),
                       "; pack it again, or give the same --ignore");
    }
  }
  return layout;
}

}  // namespace ftrl
