#include "io/schema/layout_binder.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/input_file.h"
#include "io/files/records.h"
#include "io/formats/format_table.h"
#include "io/packed/packed_parser.h"
#include "io/rows/cells.h"
#include "io/rows/feature_hash.h"
#include "io/rows/numbers.h"
#include "io/schema/cross_spec.h"
#include "io/schema/row_keys.h"
#include "io/schema/title_lines.h"

namespace ftrl {
namespace {

using Names = std::vector<std::string>;

Names Numbered(size_t count) {
  Names names;
  for (size_t i = 1; i <= count; ++i) names.push_back(absl::StrCat(i));
  return names;
}

bool HasFixedColumns(Format format) {
  return InfoOf(format).fixed_columns != nullptr;
}

FileLayout LayoutFor(Format format) {
  FileLayout layout;
  layout.format = format;
  layout.has_columns = IsTable(format);
  return layout;
}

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

// Whether a file that was to have no header has one after all.
bool NamesAllFeatures(const Names& cells, const Names& expected) {
  const HashSet<absl::string_view> present(cells.begin(), cells.end());
  return expected.size() > 1 &&
         std::all_of(expected.begin(), expected.end(), [&](const auto& name) {
           return !ParseNumber(name) && present.contains(name);
         });
}

Schema WithoutCrosses(const Schema& schema) {
  Schema rest;
  *rest.mutable_dialect() = schema.dialect();
  *rest.mutable_columns() = schema.columns();
  *rest.mutable_ignored_fields() = schema.ignored_fields();
  if (schema.has_reading_rule()) rest.set_reading_rule(schema.reading_rule());
  return rest;
}

absl::Status CheckPackedRoles(const Schema& packed,
                              const std::vector<Column>& bound) {
  for (int i = 0; i < packed.columns_size(); ++i) {
    const Column::Role role = bound[i].role();
    if (role != Column::IGNORED && role != packed.columns(i).role()) {
      return DataError("the column ", Quoted(bound[i].name()),
                       " was packed as ", RoleName(packed.columns(i).role()),
                       ", but is needed as ", RoleName(role),
                       "; pack the text again with that role");
    }
  }
  return absl::OkStatus();
}

}  // namespace

LayoutBinder::LayoutBinder(InputRequest request)
    : request_(std::move(request)),
      reading_rule_(request_.reading_rule.value_or(
          request_.stored ? (*request_.stored)->reading_rule() : kReadingRule)),
      schema_(request_.stored) {
  const Dialect& asked = request_.options.dialect();
  if (schema_) dialect_ = (*schema_)->dialect();
  if (asked.has_format() && asked.format() != dialect_.format()) {
    dialect_.clear_delimiter();
    if (HasFixedColumns(dialect_.format())) dialect_.clear_header();
  }
  dialect_.MergeFrom(asked);
  if (!request_.options.columns().empty()) dialect_.set_header(false);
}

void LayoutBinder::Note(std::string note) {
  if (!settled_) notes_.push_back(std::move(note));
}

bool LayoutBinder::SkipsLine(const std::string& path, absl::string_view head,
                             uint64_t left) {
  if (!schema_) return true;
  const absl::string_view line = head.substr(0, head.find('\n'));
  const InputOptions& options = request_.options;
  Dialect dialect = dialect_;
  if (!dialect.has_format()) dialect.set_format((*schema_)->dialect().format());
  Names names;
  for (const std::string& name : options.columns())
    names.push_back(ColumnName(name));
  const LineKind kind =
      JudgeLine(head, left, dialect, **schema_,
                names.empty() ? ColumnNames(**schema_) : names);

  const bool asked = options.dialect().has_skip_lines();
  const std::string file = InputPath{path, {}}.Name();
  if (kind == LineKind::kContent && !asked) {
    const std::string text = absl::StrCat(
        file, " has no title there, so the model's --skip-lines stops at ",
        Quoted(line));
    // A header leaves no doubt.
    if (IsTable(dialect.format()) && dialect.header()) {
      Note(text);
    } else if (skipping_doubt_.empty()) {
      skipping_doubt_ =
          text + "; give --skip-lines to say how many lines are no rows";
    }
    return false;
  }
  if (kind == (asked ? LineKind::kContent : LineKind::kUnclear) &&
      skipping_doubt_.empty()) {
    skipping_doubt_ = absl::StrCat(
        file, ": ", asked ? "" : "the model's ", "--skip-lines passes over ",
        Quoted(line),
        ", which may be a row; give --skip-lines 0 for a file with no title");
  }
  return true;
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
  const bool cuts_cells = has_text_ && IsTable((*schema_)->dialect().format());
  for (const auto& [given, flag] :
       {std::pair(asked.has_header(), "--no-header"),
        {!options.columns().empty(), "--columns"},
        {asked.has_delimiter(), "--delimiter"},
        {asked.has_quotes(), "--no-quotes"}}) {
    warn_if(given && !cuts_cells, flag, "the input is not a table in text");
  }
  warn_if(asked.skip_lines() > 0 && !has_text_, "--skip-lines",
          "the input is not text");
  warn_if(asked.has_multi_separator() &&
              (!has_unpacked_ || FindRole(**schema_, Column::MULTI) == nullptr),
          "--multi-separator",
          has_unpacked_ ? "no column is under --multi"
                        : "lists were split when they were packed");
  return warnings;
}

absl::StatusOr<Format> LayoutBinder::ChooseFormat(const std::string& path,
                                                  absl::string_view head) {
  if (request_.options.dialect().has_format()) return dialect_.format();
  const Format named = FormatOfPath(path);
  if (schema_) {
    const Format format = (*schema_)->dialect().format();
    if (named == kNoFormat || SameFamily(named, format)) return format;
    return DataError(
        "its name says ", FormatName(named), ", but ",
        request_.stored ? "the model was trained on " : "the first file is ",
        FormatName(format), "; give --format to say what it is");
  }
  if (named != kNoFormat) return named;
  const bool own_names = request_.options.dialect().has_header() ||
                         !request_.options.columns().empty();
  Format seen = kNoFormat;
  for (const absl::string_view line : absl::StrSplit(head, '\n')) {
    seen = FormatOfLine(line, own_names);
    // Comments and labels alone say nothing; the next line may.
    if (absl::StartsWith(line, "#") && !IsTable(seen)) continue;
    if (seen != kNoFormat || !ParseLabel(Trim(line))) break;
  }
  if (seen == kNoFormat && dialect_.has_delimiter()) seen = kTableFormat;
  if (seen == kNoFormat) {
    return UsageError("the format is unclear from the first line, ",
                      Quoted(head.substr(0, head.find('\n'))),
                      "; give --format, or --skip-lines for a title");
  }
  Note(absl::StrCat("the first line looks like ", FormatName(seen),
                    "; give --format if it is not"));
  return seen;
}

absl::StatusOr<Names> LayoutBinder::NameColumns(Format format,
                                                size_t count) const {
  Names names;
  if (!request_.options.columns().empty()) {
    for (const std::string& name : request_.options.columns()) {
      names.push_back(ColumnName(name));
    }
  } else if (schema_) {
    names = ColumnNames(**schema_);
  } else if (HasFixedColumns(format)) {
    names = InfoOf(format).fixed_columns();
  }
  const bool may_grow = !settled_ && request_.purpose == Purpose::kTrain;
  if (names.empty() || (names == Numbered(names.size()) && may_grow)) {
    names = Numbered(count);
  }
  if (count == names.size()) return names;

  const Column* label = schema_ ? FindRole(**schema_, Column::LABEL) : nullptr;
  const bool lacks_label = count + 1 == names.size() && label != nullptr;
  if (lacks_label && request_.purpose == Purpose::kPredict &&
      std::erase(names, label->name()) == 1) {
    return names;
  }
  return DataError("the first row has ", Counted(count, "cell"), ", but ",
                   WithCommas(names.size()), " columns are expected",
                   lacks_label ? "; is the label missing?"
                               : "; name them with --columns, or give "
                                 "--skip-lines for a title");
}

absl::StatusOr<SharedLayout> LayoutBinder::BindText(const std::string& path,
                                                    absl::string_view head,
                                                    size_t& header_bytes) {
  header_bytes = 0;
  has_text_ = true;
  FTRL_ASSIGN_OR_RETURN(const Format format, ChooseFormat(path, head));
  const Format named = FormatOfPath(path);
  if (last_.layout && last_.layout->is_text && last_.layout->format == format &&
      last_.named == named && absl::EndsWith(last_.header, "\n") &&
      absl::StartsWith(head, last_.header)) {
    header_bytes = last_.header.size();
    return last_.layout;
  }
  FileLayout layout = LayoutFor(format);
  layout.is_text = true;
  layout.whole_rows = InfoOf(format).whole_rows;
  layout.make_parser = InfoOf(format).make_parser;
  if (layout.make_parser == nullptr)
    return UsageError("the format is unknown; give --format");
  if (!layout.has_columns) return BindColumnsOf(std::move(layout), {});
  const absl::string_view line = head.substr(0, head.find('\n'));
  const bool by_name =
      IsTable(named) && !request_.options.dialect().has_format();
  const char expected = InfoOf(by_name ? named : format).delimiter;
  layout.delimiter = dialect_.delimiter().empty()
                         ? DelimiterOfLine(line, expected)
                         : dialect_.delimiter()[0];
  layout.quotes = dialect_.quotes();
  layout.multi_separator = dialect_.multi_separator();
  layout.has_header = dialect_.header() && !HasFixedColumns(format);

  Cells cells;
  const size_t row_bytes = cells.Split(head, layout.delimiter, layout.quotes);
  if (cells.fault() == Cells::Fault::kUnclosedQuote) {
    return absl::OutOfRangeError(
        "a quote in the first row is never closed; if quotes are plain text "
        "here, give --no-quotes");
  }
  if (cells.size() > kMaxRowFeatures) {
    return DataError("the first row is past the limit of ",
                     Counted(kMaxRowFeatures, "column"));
  }
  Names names;
  for (size_t i = 0; i < cells.size(); ++i) {
    names.push_back(ColumnName(cells[i]));
  }
  if (!layout.has_header) {
    absl::StatusOr<Names> given = NameColumns(layout.format, cells.size());
    Names features = given.value_or(Names());
    if (schema_ && request_.options.columns().empty()) {
      features.clear();
      for (const Column& column : (*schema_)->columns()) {
        if (IsFeature(column.role())) features.push_back(column.name());
      }
    }
    layout.has_header = NamesAllFeatures(names, features);
    if (!layout.has_header) {
      FTRL_ASSIGN_OR_RETURN(names, std::move(given));
    }
  }
  if (layout.has_header) {
    header_bytes = row_bytes;
    if (!IsUtf8Text(head.substr(0, row_bytes))) {
      return DataError("the header is not UTF-8 text; convert it with iconv");
    }
  }
  if (layout.delimiter != expected && dialect_.delimiter().empty()) {
    Note(absl::StrCat("cells are separated by ",
                      Quoted({&layout.delimiter, 1})));
  }
  return BindColumnsOf(
      std::move(layout),
      {nullptr, named, std::string(head.substr(0, header_bytes)),
       std::move(names)});
}

absl::StatusOr<SharedLayout> LayoutBinder::BindColumnsOf(FileLayout layout,
                                                         LastBound file) {
  const auto dialect = [](const FileLayout& of) {
    return std::tie(of.is_text, of.format, of.delimiter, of.has_header);
  };
  if (last_.layout && dialect(*last_.layout) == dialect(layout) &&
      last_.names == file.names)
    return last_.layout;
  FTRL_RETURN_IF_ERROR(Bind(file.names, layout));
  FTRL_RETURN_IF_ERROR(BindKeys(nullptr, layout));
  if (layout.has_columns) DropUnusedLabel(layout);
  file.layout = std::make_shared<FileLayout>(std::move(layout));
  last_ = std::move(file);
  return last_.layout;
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
  layout.multi_separator = dialect_.multi_separator();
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
  lists_ = shape.lists;
  FTRL_RETURN_IF_ERROR(Bind(names, layout));
  FTRL_RETURN_IF_ERROR(BindKeys(nullptr, layout));
  if (shape.is_table && shape.labels_beside &&
      (layout.columns.back().role() != Column::LABEL ||
       FindRole(**schema_, Column::IMPRESSIONS) != nullptr)) {
    return UsageError(
        "labels beside a table need a name of their own from --label, and "
        "cannot go with --impressions");
  }
  DropUnusedLabel(layout);
  return layout;
}

absl::StatusOr<SharedLayout> LayoutBinder::BindPacked(
    absl::string_view header) {
  if (last_.layout && last_.layout->packed && last_.header == header)
    return last_.layout;
  PackedHeader parsed;
  FTRL_RETURN_IF_ERROR(ParseStrictly(header, parsed));
  FTRL_ASSIGN_OR_RETURN(FileLayout layout, BindPackedHeader(parsed));
  last_ = {std::make_shared<FileLayout>(std::move(layout)),
           {},
           std::string(header),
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
  layout.make_parser = MakePackedParser;
  if (!schema_) {
    schema_.emplace(packed);
    dialect_ = packed.dialect();
    dialect_.MergeFrom(request_.options.dialect());
  }
  if (!SameFamily(layout.format, dialect_.has_format()
                                     ? dialect_.format()
                                     : (*schema_)->dialect().format())) {
    return DataError("it was packed from ", FormatName(layout.format),
                     ", but the model or the first file is of another format; "
                     "give --format ",
                     FormatName(layout.format), " if the features agree");
  }
  FTRL_RETURN_IF_ERROR(Bind(ColumnNames(packed), layout));
  FTRL_RETURN_IF_ERROR(BindKeys(&header, layout));
  if (layout.has_columns) {
    FTRL_RETURN_IF_ERROR(CheckPackedRoles(packed, layout.columns));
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

absl::Status LayoutBinder::Bind(const Names& names, FileLayout& layout) {
  FTRL_RETURN_IF_ERROR(CheckDistinct(names));
  if (!settled_) FTRL_RETURN_IF_ERROR(Settle(names, layout));
  has_unpacked_ |= !layout.packed;
  layout.reading_rule = reading_rule_;
  const Purpose purpose = request_.purpose;
  layout.needs_label = purpose != Purpose::kPredict &&
                       (purpose != Purpose::kPack || layout.has_columns);
  if (!layout.has_columns) return absl::OkStatus();
  FTRL_ASSIGN_OR_RETURN(
      layout.columns, BindColumns(request_.options, purpose, names, **schema_));
  const auto has = [&](Column::Role role) {
    return std::any_of(layout.columns.begin(), layout.columns.end(),
                       [&](const Column& c) { return c.role() == role; });
  };
  layout.has_id_column = has(Column::ID);
  layout.needs_label &= has(Column::LABEL);
  return absl::OkStatus();
}

absl::Status LayoutBinder::BindKeys(const PackedHeader* packed,
                                    FileLayout& layout) const {
  for (const std::string& name : request_.keys) {
    FTRL_ASSIGN_OR_RETURN(KeySource key,
                          FindKey(name, layout, **schema_, packed));
    layout.keys.push_back(std::move(key));
  }
  return absl::OkStatus();
}

absl::Status LayoutBinder::Settle(const Names& names,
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
    FTRL_RETURN_IF_ERROR(ApplyFieldOptions(options, schema));
  } else if (had_columns) {
    FTRL_RETURN_IF_ERROR(ReviseRoles(options, purpose, names, schema));
  } else {
    // A model of VW text has no columns, and predict needs no label among them.
    FTRL_RETURN_IF_ERROR(AssignRoles(
        options, purpose == Purpose::kPredict ? Purpose::kPack : purpose, names,
        schema));
    const HashSet<std::string> lists(lists_.begin(), lists_.end());
    for (Column& column : *schema.mutable_columns()) {
      if (column.role() == Column::CATEGORY && lists.contains(column.name()))
        column.set_role(Column::MULTI);
    }
  }

  if (layout.has_columns && !layout.packed) {
    const bool learns =
        purpose != Purpose::kPredict && purpose != Purpose::kEval;
    if (!layout.has_header && learns) {
      // Later files with no header are read by the schema's order.
      FTRL_ASSIGN_OR_RETURN(const std::vector<Column> columns,
                            BindColumns(options, purpose, names, schema));
      *schema.mutable_columns() = {columns.begin(), columns.end()};
    }
    if (std::count(names.begin(), names.end(), "") > 0 &&
        (!options.has_id() || !options.id().empty())) {
      Note("a column with no name, such as a pandas index, is left out");
    }
  }
  FTRL_RETURN_IF_ERROR(AdoptWithCrosses(std::move(schema)));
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
