#include "io/schema/layout_binder.h"

#include <optional>
#include <tuple>

#include "io/base/globs.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/input_path.h"
#include "io/files/records.h"
#include "io/formats/format_table.h"
#include "io/rows/schema_upgrade.h"
#include "io/schema/dialects.h"
#include "io/schema/file_binding.h"
#include "io/schema/schema_resolver.h"
#include "io/schema/title_lines.h"

namespace ftrl {

absl::StatusOr<SharedLayout> LayoutBinder::BindText(const std::string& path,
                                                    absl::string_view head,
                                                    size_t& header_bytes) {
  FTRL_ASSIGN_OR_RETURN(FileShape shape, SniffText(input_, path, head));
  header_bytes = shape.header_bytes;
  if (label_warning_.empty()) label_warning_ = shape.warning;
  const auto key = [](const FileShape& file) {
    return std::tie(file.layout.format, file.layout.delimiter,
                    file.layout.has_header, file.names, file.folders);
  };
  if (!last_layout_ || !last_layout_->is_text ||
      key(last_text_) != key(shape)) {
    FTRL_ASSIGN_OR_RETURN(FileLayout layout, Bind(shape, nullptr));
    last_layout_ = std::make_shared<FileLayout>(std::move(layout));
    last_text_ = std::move(shape);
    last_spelling_ = {};
  }
  const RowSpelling spelling =
      SpellingOfRows(*last_layout_, head.substr(header_bytes));
  if (std::exchange(last_spelling_, spelling) != spelling)
    last_layout_ = std::make_shared<FileLayout>(
        WithSpelling(*last_layout_, input_.dialect, spelling));
  return last_layout_;
}

absl::StatusOr<SharedLayout> LayoutBinder::BindPacked(
    uint32_t version, absl::string_view header) {
  if (last_layout_ && last_layout_->packed && last_packed_header_ == header)
    return last_layout_;
  PackedHeader packed;
  FTRL_RETURN_IF_ERROR(ParseStrictly(header, packed));
  UpgradePackedSchema(version, *packed.mutable_schema());
  FTRL_ASSIGN_OR_RETURN(FileShape shape, SniffPacked(input_, packed));
  if (!input_.schema) {
    // Without a model, the roles that the file was packed with are the run's.
    input_.schema.emplace(packed.schema());
    first_pack_ = packed;
    first_pack_.clear_schema();
    input_.dialect = packed.schema().dialect();
    MergeDialect(input_.request.options.dialect(), input_.dialect);
  }
  FTRL_ASSIGN_OR_RETURN(FileLayout layout, Bind(std::move(shape), &packed));
  last_packed_header_ = std::string(header);
  return last_layout_ = std::make_shared<FileLayout>(std::move(layout));
}

absl::StatusOr<FileLayout> LayoutBinder::BindMemory(FileShape shape) {
  FTRL_RETURN_IF_ERROR(SniffMemory(input_, shape));
  FTRL_ASSIGN_OR_RETURN(FileLayout layout, Bind(shape, nullptr));
  if (!layout.has_columns || !shape.labels_beside) return layout;
  const Column* const label = input_.Find(Column::LABEL);
  if (label == nullptr || label->name() != shape.names.back() ||
      input_.Find(Column::IMPRESSIONS) != nullptr)
    return UsageError(
        "labels that are passed separately from the table need a --label name "
        "that no column has, and cannot be used with --impressions");
  return layout;
}

absl::StatusOr<FileLayout> LayoutBinder::Bind(FileShape shape,
                                              const PackedHeader* packed) {
  if (!input_.schema && !input_.dialect.has_partition_columns() &&
      shape.layout.has_columns && FlagsNameAFolder(input_.request, shape))
    input_.dialect.set_partition_columns(true);
  FTRL_ASSIGN_OR_RETURN(const FileColumns file, ListColumns(input_, shape));
  if (!input_.is_settled) {
    FTRL_ASSIGN_OR_RETURN(input_.schema, ResolveSchema(input_, shape, file));
    input_.is_settled = true;
    notes_.insert(notes_.end(), shape.notes.begin(), shape.notes.end());
    if (shape.layout.names_columns) {
      for (const auto& [flag, name] : NamesInFlags(input_.request))
        awaited_->Await(flag, name);
    }
  }
  FTRL_ASSIGN_OR_RETURN(FileLayout layout,
                        BindFile(input_, shape, file, packed));
  TrackKeys(layout);
  has_text_ |= layout.is_text;
  has_text_table_ |=
      layout.is_text && layout.has_columns && !layout.names_columns;
  has_unpacked_ |= !layout.packed;
  has_folders_ |= !layout.folder_values.empty();
  return layout;
}

void LayoutBinder::TrackKeys(FileLayout& layout) {
  layout.all_keys = all_keys_;
  if (!layout.has_columns) return;
  layout.awaited = awaited_;
  // A JSON layout lists every column that a flag names, so only a row can show
  // that such a column exists.
  const size_t first_certain =
      layout.is_text && layout.names_columns ? layout.cells : 0;
  for (size_t i = first_certain; i < layout.columns.size(); ++i)
    awaited_->MarkSeen(layout.columns[i].name());
  if (const std::optional<std::string> time = input_.TimeColumn())
    awaited_->MarkSeen(TimePartName(*time, TimePart::kDay));
}

void LayoutBinder::NoteTitle(size_t lines) {
  if (!input_.is_settled)
    notes_.push_back(
        absl::StrCat("skipping ", Counted(lines, "line"), " above the header"));
}

bool LayoutBinder::SkipsLine(const std::string& path, absl::string_view head) {
  if (!input_.schema) return true;
  const LineKind kind = ClassifyLine(input_, head);
  const bool asked = input_.request.options.dialect().has_skip_lines();
  const std::string file = InputPath{path, {}}.Name();
  const std::string line = Quoted(head.substr(0, head.find('\n')));
  if (kind == LineKind::kContent && !asked) {
    if (title_warning_.empty())
      title_warning_ = absl::StrCat(
          file,
          " has fewer title lines than the model's --skip-lines, so reading "
          "starts at ",
          line, ". Give --skip-lines to set how many lines to skip");
    return false;
  }
  if (kind == (asked ? LineKind::kContent : LineKind::kUnclear) &&
      title_warning_.empty())
    title_warning_ = absl::StrCat(
        file, ": ", asked ? "" : "the model's ", "--skip-lines skips ", line,
        ", which may be a row. Give --skip-lines 0 for a file with no title");
  return true;
}

bool LayoutBinder::IgnoresWhole(const std::string& name) const {
  const std::string inside = NestedName(name, "");
  bool ignored = false;
  if (input_.schema) {
    for (const Column& column : (*input_.schema)->columns()) {
      if (column.name().starts_with(inside)) return false;
      ignored |= column.name() == name && column.role() == Column::IGNORED;
    }
  }
  for (const auto& [flag, pattern] : NamesInFlags(input_.request)) {
    if (pattern.starts_with(inside)) return false;
    ignored |= flag == "--ignore" && MatchesGlob(pattern, name);
  }
  return ignored;
}

std::vector<std::string> LayoutBinder::Warnings() const {
  std::vector<std::string> warnings = {title_warning_, label_warning_};
  std::erase(warnings, "");
  if (!input_.is_settled || input_.request.secondary) return warnings;
  const auto warn_if = [&](bool unused, absl::string_view flag,
                           absl::string_view why) {
    if (unused)
      warnings.push_back(absl::StrCat(flag, " does nothing here: ", why));
  };
  const InputOptions& options = input_.request.options;
  const Dialect& asked = options.dialect();
  for (const auto& [given, flag] :
       {std::pair(asked.has_header(), "--no-header"),
        {!options.columns().empty(), "--columns"},
        {asked.has_delimiter(), "--delimiter"},
        {asked.has_escape(), "--escape"},
        {asked.has_quotes(), asked.quotes() ? "--quotes" : "--no-quotes"}}) {
    warn_if(given && !has_text_table_, flag,
            "the input is not delimited text, such as CSV");
  }
  for (const auto& [given, flag] :
       {std::pair(!asked.missing().empty(), "--missing"),
        {asked.has_decimal(), "--decimal"},
        {asked.has_thousands(), "--thousands"}}) {
    warn_if(given && !has_unpacked_, flag,
            "the values were already parsed when the file was packed");
  }
  const bool timed = input_.Find(Column::TIME) != nullptr;
  warn_if(asked.has_time_format() && !timed, "--time-format",
          "there is no --time column");
  warn_if((options.has_history_step() || options.has_history_bits()) &&
              !(*input_.schema)->has_history(),
          options.has_history_step() ? "--history-step" : "--history-bits",
          "there is no --history");
  warn_if(asked.has_time_zone() && !timed, "--time-zone",
          "there is no --time column");
  warn_if(asked.partition_columns() && !has_folders_, "--partition-columns",
          "no folder named key=value has a key that the files lack");
  warn_if(asked.has_encoding() && !has_text_, "--encoding",
          "the input is not text");
  warn_if(asked.skip_lines() > 0 && !has_text_, "--skip-lines",
          "the input is not text");
  warn_if(asked.has_multi_separator() &&
              (!has_unpacked_ || input_.Find(Column::MULTI) == nullptr),
          "--multi-separator",
          has_unpacked_
              ? "there is no --multi column"
              : "the lists were already split when the file was packed");
  return warnings;
}

}  // namespace ftrl
