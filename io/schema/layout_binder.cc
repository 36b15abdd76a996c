#include "io/schema/layout_binder.h"

#include <algorithm>
#include <utility>

#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/schema/cross_spec.h"
#include "io/schema/dialects.h"
#include "io/schema/open_schema.h"
#include "io/schema/row_keys.h"

namespace ftrl {
namespace {

absl::Status CheckDistinct(const Names& names) {
  HashSet<absl::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty() || seen.insert(name).second) continue;
    return DataError("two columns are called ", Quoted(name),
                     "; rename one, or for a file with no header give "
                     "--no-header or --format criteo");
  }
  return absl::OkStatus();
}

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
  return rest;
}

// To ignore a column of times is to ignore its parts.
InputRequest WithTimeParts(InputRequest request) {
  InputOptions& options = request.options;
  const Column* const stored =
      request.stored ? FindRole(**request.stored, Column::TIME) : nullptr;
  if (!options.has_time() && stored == nullptr) return request;
  const std::string time =
      options.has_time() ? ColumnName(options.time()) : stored->name();
  if (std::any_of(
          options.ignore().begin(), options.ignore().end(),
          [&](const std::string& item) { return ColumnName(item) == time; })) {
    options.add_ignore(TimePartName(time, TimePart::kHour));
    options.add_ignore(TimePartName(time, TimePart::kWeekday));
  }
  return request;
}

}  // namespace

FileLayout LayoutBinder::LayoutFor(Format format) {
  FileLayout layout;
  layout.format = format;
  layout.has_columns = IsTable(format);
  return layout;
}

LayoutBinder::LayoutBinder(InputRequest request)
    : request_(WithTimeParts(std::move(request))),

      schema_(request_.stored) {
  const Dialect& asked = request_.options.dialect();
  if (schema_) dialect_ = (*schema_)->dialect();
  if (asked.has_format() && asked.format() != dialect_.format()) {
    dialect_.clear_delimiter();
    if (HasFixedColumns(dialect_.format())) dialect_.clear_header();
  }
  MergeDialect(asked, dialect_);
  if (!request_.options.columns().empty()) dialect_.set_header(false);
}

void LayoutBinder::Note(std::string note) {
  if (!settled_) notes_.push_back(std::move(note));
}

std::vector<std::string> LayoutBinder::IdleFlags() const {
  std::vector<std::string> warnings;
  if (!settled_ || request_.secondary) return warnings;
  const auto warn_if = [&](bool idle, absl::string_view flag,
                           absl::string_view why) {
    if (idle)
      warnings.push_back(absl::StrCat(flag, " does nothing here: ", why));
  };
  const InputOptions& options = request_.options;
  const Dialect& asked = options.dialect();
  for (const auto& [given, flag] :
       {std::pair(asked.has_header(), "--no-header"),
        {!options.columns().empty(), "--columns"},
        {asked.has_delimiter(), "--delimiter"},
        {asked.has_escape(), "--escape"},
        {asked.has_quotes(), asked.quotes() ? "--quotes" : "--no-quotes"}}) {
    warn_if(given && !has_cut_cells_, flag, "the input is not a table in text");
  }
  for (const auto& [given, flag] :
       {std::pair(!asked.missing().empty(), "--missing"),
        {asked.has_decimal(), "--decimal"},
        {asked.has_thousands(), "--thousands"}}) {
    warn_if(given && !has_unpacked_, flag,
            "cells were read when they were packed");
  }
  const bool timed = FindRole(**schema_, Column::TIME) != nullptr;
  warn_if(asked.has_time_format() && !timed, "--time-format",
          "no column is under --time");
  warn_if(asked.has_time_zone() && !timed, "--time-zone",
          "no column is under --time");
  warn_if(asked.partition_columns() && !has_folders_, "--partition-columns",
          "no folder named key=value has a key that the files lack");
  warn_if(asked.has_encoding() && !has_text_, "--encoding",
          "the input is not text");
  warn_if(asked.skip_lines() > 0 && !has_text_, "--skip-lines",
          "the input is not text");
  warn_if(asked.has_multi_separator() &&
              (!has_unpacked_ || FindRole(**schema_, Column::MULTI) == nullptr),
          "--multi-separator",
          has_unpacked_ ? "no column is under --multi"
                        : "lists were split when they were packed");
  return warnings;
}

void LayoutBinder::DropUnusedLabel(FileLayout& layout) const {
  if (!layout.has_header || request_.purpose != Purpose::kPredict) return;
  for (Column& column : layout.columns) {
    if (column.role() == Column::LABEL) column.set_role(Column::IGNORED);
  }
}

absl::StatusOr<FileLayout> LayoutBinder::BindMemory(const MemoryShape& shape) {
  FileLayout layout = LayoutFor(shape.is_table ? kTableFormat : kMatrixFormat);
  layout.has_header = true;
  layout.names_columns = !shape.maps.empty();
  const Format expected = dialect_.has_format() ? dialect_.format()
                          : schema_             ? (*schema_)->dialect().format()
                                                : layout.format;
  if (!SameFamily(layout.format, expected)) {
    return DataError("it is read as ", FormatName(layout.format),
                     " would be, but the model or --format says ",
                     FormatName(expected), "; give --format ",
                     FormatName(layout.format), " if the features agree");
  }
  Names names = shape.columns;
  if (shape.is_table && shape.labels_beside) {
    const Column* stored =
        schema_ ? FindRole(**schema_, Column::LABEL) : nullptr;
    const InputOptions& options = request_.options;
    const std::string label = options.has_label() ? ColumnName(options.label())
                              : stored != nullptr ? stored->name()
                                                  : "label";
    if (std::count(names.begin(), names.end(), label) > 0) {
      return UsageError(
          "it has the label column ", Quoted(label),
          ", and labels were given beside it; leave out one or the other");
    }
    names.push_back(label);
  }
  usual_roles_ = shape.usual_roles;
  base_margins_beside_ = shape.base_margins_beside;
  layout.has_groups_beside = shape.groups_beside;
  FTRL_RETURN_IF_ERROR(
      Bind(names, PartitionsOf(shape.path), shape.maps, layout));
  FTRL_RETURN_IF_ERROR(BindKeys(nullptr, layout));
  if (shape.is_table && shape.labels_beside &&
      (layout.columns[layout.cells - 1].role() != Column::LABEL ||
       FindRole(**schema_, Column::IMPRESSIONS) != nullptr)) {
    return UsageError(
        "labels beside a table need a name of their own from --label, and "
        "cannot go with --impressions");
  }
  DropUnusedLabel(layout);
  return layout;
}

absl::Status LayoutBinder::Bind(const Names& names,
                                const std::vector<Partition>& folders,
                                const Names& maps, FileLayout& layout) {
  FTRL_RETURN_IF_ERROR(CheckDistinct(names));
  FileColumns file = {{}, layout.names_columns, maps};
  for (const std::string& name : names) {
    Column& column = file.listed.emplace_back();
    column.set_name(name);
    if (std::count(maps.begin(), maps.end(), name) > 0)
      column.set_source(Column::MAP);
    if (const auto usual = usual_roles_.find(name); usual != usual_roles_.end())
      column.set_role(usual->second);
  }
  layout.cells = names.size();
  if (layout.has_columns && !layout.packed)
    AddDerivedColumns(folders, file, layout);
  if (!settled_) FTRL_RETURN_IF_ERROR(Settle(file, layout));
  has_unpacked_ |= !layout.packed;
  has_cut_cells_ |=
      layout.is_text && layout.has_columns && !layout.names_columns;
  has_folders_ |= !layout.folder_values.empty();
  layout.sums_unnamed_values = (*schema_)->sums_unnamed_values();
  layout.float32_exponents = (*schema_)->float32_exponents();
  const InputOptions& options = request_.options;
  const Purpose purpose = request_.purpose;
  layout.needs_label = purpose != Purpose::kPredict &&
                       (purpose != Purpose::kPack || layout.has_columns);
  layout.all_keys = all_keys_;
  if (layout.has_columns) {
    FTRL_ASSIGN_OR_RETURN(layout.columns,
                          BindColumns(options, purpose, file, **schema_));
  }
  FTRL_RETURN_IF_ERROR(CheckBaseMargins(layout));
  if (!layout.has_columns) return ApplyWindow(options, layout);

  layout.has_id_column = layout.HasRole(Column::ID);
  layout.keeps_empty_rows =
      request_.keeps_places && !layout.has_id_column && !layout.names_columns;
  layout.needs_label &= layout.HasRole(Column::LABEL);
  if (layout.names_columns)
    layout.late_roles = LateRolesOf(options, purpose, **schema_);
  layout.awaited = awaited_;
  // A row of JSON has to show that it has a column.
  const size_t first_sure =
      layout.is_text && layout.names_columns ? layout.cells : 0;
  for (size_t i = first_sure; i < layout.columns.size(); ++i)
    awaited_->Meet(layout.columns[i].name());
  if (const std::optional<std::string> time = TimeColumn())
    awaited_->Meet(TimePartName(*time, TimePart::kDay));
  FTRL_RETURN_IF_ERROR(ApplyDialect(dialect_, layout));
  return ApplyWindow(options, layout);
}

absl::Status LayoutBinder::CheckBaseMargins(const FileLayout& layout) const {
  if (!(*schema_)->needs_base_margins() || request_.only_describes ||
      base_margins_beside_ || layout.HasRole(Column::BASE_MARGIN) ||
      layout.format == FORMAT_VW)
    return absl::OkStatus();
  return UsageError(
      "the model learned on top of base margins, and these rows have none; "
      "give them with --base-margin");
}

absl::Status LayoutBinder::BindKeys(const PackedHeader* packed,
                                    FileLayout& layout) const {
  FTRL_ASSIGN_OR_RETURN(layout.keys,
                        FindKeys(request_.keys, layout, **schema_, packed));
  return absl::OkStatus();
}

absl::Status LayoutBinder::Settle(const FileColumns& file,
                                  const FileLayout& layout) {
  const InputOptions& options = request_.options;
  const Purpose purpose = request_.purpose;
  Schema schema = schema_ ? WithoutCrosses(**schema_) : Schema();
  const bool had_columns = !schema.columns().empty();
  Dialect& dialect = *schema.mutable_dialect();
  dialect = dialect_;
  if (!dialect.has_format()) dialect.set_format(layout.format);

  if (HasFixedColumns(dialect.format())) dialect.set_header(false);

  if (!layout.has_columns) {
    for (const Column& column : schema.columns()) {
      if (column.role() == Column::IGNORED) {
        schema.add_ignored_fields(column.name());
      }
    }
    schema.clear_columns();
    schema.clear_open();
    schema.clear_role_globs();
    FTRL_RETURN_IF_ERROR(ApplyFieldOptions(options, schema));
  } else if (had_columns) {
    FTRL_RETURN_IF_ERROR(ReviseRoles(options, purpose, file, schema));
  } else {
    // A model of VW text has no columns, and predict needs no label among them.
    FTRL_RETURN_IF_ERROR(AssignRoles(
        options, purpose == Purpose::kPredict ? Purpose::kPack : purpose, file,
        schema));
  }

  const bool learns = purpose != Purpose::kPredict && purpose != Purpose::kEval;
  if (layout.has_columns && !layout.packed) {
    if (!layout.has_header && learns) {
      // Later files with no header are read by the schema's order.
      FTRL_ASSIGN_OR_RETURN(const std::vector<Column> columns,
                            BindColumns(options, purpose, file, schema));
      *schema.mutable_columns() = {columns.begin(), columns.end()};
    }
    const Names names = NamesOf(file.listed);
    if (std::count(names.begin(), names.end(), "") > 0 &&
        (!options.has_id() || !options.id().empty())) {
      Note("a column with no name, such as a pandas index, is left out");
    }
  }
  if (base_margins_beside_ && learns) schema.set_needs_base_margins(true);
  FTRL_RETURN_IF_ERROR(AdoptWithCrosses(std::move(schema)));
  if (layout.names_columns) {
    for (const auto& [flag, name] : NamesInFlags()) awaited_->Await(flag, name);
  }
  settled_ = true;
  return absl::OkStatus();
}

// A model's crosses may be many, so a run that changes nothing shares them.
absl::Status LayoutBinder::AdoptWithCrosses(Schema revised) {
  if (schema_ && request_.options.cross().empty()) {
    if (revised.SerializeAsString() ==
        WithoutCrosses(**schema_).SerializeAsString())
      return absl::OkStatus();
    *revised.mutable_crosses() = (*schema_)->crosses();
  }
  FTRL_RETURN_IF_ERROR(ResolveCrosses(request_.options, revised));
  schema_ = schema_.value_or(SharedSchema()).Becoming(std::move(revised));
  return absl::OkStatus();
}

}  // namespace ftrl
