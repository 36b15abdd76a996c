// The part of LayoutBinder that reads the first lines of text.

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/input_path.h"
#include "io/formats/format_table.h"
#include "io/rows/cells.h"
#include "io/rows/numbers.h"
#include "io/schema/layout_binder.h"
#include "io/schema/role_flags.h"
#include "io/schema/title_lines.h"

namespace ftrl {
namespace {

Names Numbered(size_t count) {
  Names names;
  for (size_t i = 1; i <= count; ++i) names.push_back(absl::StrCat(i));
  return names;
}

constexpr size_t kLinesForKeys = 64;
constexpr size_t kBytesForKeys = size_t{1} << 20;

// The lines that keys are taken from; unset if `head` ends before they do.
std::optional<absl::string_view> LinesForKeys(absl::string_view head) {
  size_t end = 0;
  for (size_t lines = 0; lines < kLinesForKeys && end < kBytesForKeys;
       ++lines) {
    end = head.find('\n', end) + 1;
    if (end == 0) return std::nullopt;
  }
  return head.substr(0, end);
}

bool LooksLikeHive(absl::string_view line) {
  const auto count = [&](char c) {
    return std::count(line.begin(), line.end(), c);
  };
  return count('\x01') > 0 &&
         count('\x01') >= count(DelimiterOfLine(line, ','));
}

// Whether a file that was to have no header has one after all.
bool NamesAllFeatures(const Names& cells, const Names& expected) {
  const HashSet<absl::string_view> present(cells.begin(), cells.end());
  return expected.size() > 1 &&
         std::all_of(expected.begin(), expected.end(), [&](const auto& name) {
           return !ParseNumber(name) && present.contains(name);
         });
}

}  // namespace

bool LayoutBinder::WantsMoreLines(absl::string_view head) const {
  return !schema_ &&
         NamesColumns(FormatOfLine(head.substr(0, head.find('\n')))) &&
         !LinesForKeys(head);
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
  const LineKind kind = JudgeLine(head, left, dialect, **schema_,
                                  names.empty() ? CellNames(**schema_) : names);

  const bool asked = options.dialect().has_skip_lines();
  const std::string file = InputPath{path, {}}.Name();
  if (kind == LineKind::kContent && !asked) {
    const std::string text = absl::StrCat(
        file, " has no title there, so the model's --skip-lines stops at ",
        Quoted(line));
    // A header leaves no doubt.
    if (IsTable(dialect.format()) && dialect.header()) {
      Note(text);
    } else if (skipping_warning_.empty()) {
      skipping_warning_ =
          text + "; give --skip-lines to say how many lines are no rows";
    }
    return false;
  }
  if (kind == (asked ? LineKind::kContent : LineKind::kUnclear) &&
      skipping_warning_.empty()) {
    skipping_warning_ = absl::StrCat(
        file, ": ", asked ? "" : "the model's ", "--skip-lines passes over ",
        Quoted(line),
        ", which may be a row; give --skip-lines 0 for a file with no title");
  }
  return true;
}

absl::StatusOr<Format> LayoutBinder::ChooseFormat(const std::string& path,
                                                  absl::string_view head) {
  if (request_.options.dialect().has_format()) return dialect_.format();
  const absl::string_view first_line = head.substr(0, head.find('\n'));
  Format named = FormatOfPath(path);
  if (schema_) {
    const Format format = (*schema_)->dialect().format();
    // A model of a table takes JSON too, and the other way round.
    if (named == kNoFormat && IsTable(format)) {
      const Format seen = FormatOfLine(first_line);
      if (NamesColumns(seen) ||
          (NamesColumns(format) && IsTable(seen) && Trim(first_line)[0] != '{'))
        named = seen;
    }
    if (SameFamily(named, format) &&
        NamesColumns(named) != NamesColumns(format))
      return named;
    if (named == kNoFormat || SameFamily(named, format)) return format;
    return DataError(
        "its name says ", FormatName(named), ", but ",
        request_.stored ? "the model was trained on " : "the first file is ",
        FormatName(format), "; give --format to say what it is");
  }
  if (named != kNoFormat) return named;
  if (LooksLikeHive(first_line)) {
    if (dialect_.has_delimiter()) return kTableFormat;
    return UsageError(
        "this looks like Hive's text; give --delimiter '\\x01' "
        "--multi-separator '\\x02' --missing '\\N', and --columns or "
        "--no-header");
  }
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
                      Quoted(first_line),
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
    names = CellNames(**schema_);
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
  const Column* shown =
      schema_ ? FindRole(**schema_, Column::IMPRESSIONS) : nullptr;
  if (count + 2 == names.size() && label != nullptr && shown != nullptr &&
      request_.purpose == Purpose::kPredict) {
    Names rest = names;
    if (std::erase(rest, label->name()) + std::erase(rest, shown->name()) == 2)
      return rest;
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
  base_margins_beside_ = false;
  FTRL_ASSIGN_OR_RETURN(const Format format, ChooseFormat(path, head));
  const Format named = FormatOfPath(path);
  std::vector<Partition> folders = PartitionsOf(path);
  if (last_.layout && last_.layout->is_text && last_.layout->format == format &&
      last_.folders == folders && last_.named == named &&
      absl::EndsWith(last_.header, "\n") &&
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
  if (!layout.has_columns) {
    FTRL_RETURN_IF_ERROR(CheckUnlabelled(path, head, format));
    return BindColumnsOf(std::move(layout), {});
  }
  if (NamesColumns(format))
    return BindNamedColumns(head, std::move(layout),
                            {nullptr, named, "", {}, std::move(folders)});
  const absl::string_view line = head.substr(0, head.find('\n'));
  const bool by_name =
      IsTable(named) && !request_.options.dialect().has_format();
  const char expected = InfoOf(by_name ? named : format).delimiter;
  layout.delimiter = dialect_.delimiter().empty()
                         ? DelimiterOfLine(line, expected)
                         : dialect_.delimiter()[0];
  layout.quotes = dialect_.quotes();
  layout.trusts_quotes = dialect_.has_quotes();
  layout.escape = dialect_.escape()[0];
  if (layout.escape == layout.delimiter)
    return UsageError("--escape must differ from the delimiter");
  layout.has_header = dialect_.header() && !HasFixedColumns(format);

  Cells cells;
  const size_t row_bytes =
      cells.Split(head, layout.delimiter, layout.quotes, layout.escape);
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
        if (IsFeature(column.role()) && !column.has_source())
          features.push_back(column.name());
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
      return DataError(
          "the header is not UTF-8 text; give --encoding, such as latin1 or "
          "cp1252");
    }
  }
  if (layout.delimiter != expected && dialect_.delimiter().empty()) {
    Note(absl::StrCat("cells are separated by ",
                      Quoted({&layout.delimiter, 1})));
  }
  return BindColumnsOf(
      std::move(layout),
      {nullptr, named, std::string(head.substr(0, header_bytes)),
       std::move(names), std::move(folders)});
}

absl::Status LayoutBinder::CheckUnlabelled(const std::string& path,
                                           absl::string_view head,
                                           Format format) {
  const auto has_label_weights = InfoOf(format).has_label_weights;
  if (has_label_weights == nullptr || (request_.purpose != Purpose::kPredict &&
                                       request_.purpose != Purpose::kPack))
    return absl::OkStatus();
  const Likelihood likelihood = has_label_weights(head);
  if (likelihood == Likelihood::kYes) {
    return DataError(
        "every row starts with what looks like a label and a weight. ",
        kLabelWeightRemedy,
        ". If those are features, put any label before them");
  }
  if (likelihood == Likelihood::kPerhaps && label_warning_.empty()) {
    label_warning_ = absl::StrCat(
        InputPath{path, {}}.Name(),
        ": every row starts with 0: or 1:, which is read as a feature. ",
        kLabelWeightRemedy);
  }
  return absl::OkStatus();
}

absl::StatusOr<SharedLayout> LayoutBinder::BindNamedColumns(
    absl::string_view head, FileLayout layout, LastBound file) {
  layout.has_header = layout.names_columns = true;
  const absl::StatusOr<std::vector<NamedColumn>> first =
      InfoOf(layout.format)
          .first_columns(schema_ ? head.substr(0, head.find('\n'))
                                 : LinesForKeys(head).value_or(head));
  // With a schema, the parser tells of bad rows in their turn.
  if (!schema_) FTRL_RETURN_IF_ERROR(first.status());
  HashSet<std::string> taken;
  for (const NamedColumn& column : first.value_or(std::vector<NamedColumn>())) {
    if ((schema_ && column.is_null) || IsWithinIgnored(column.name)) continue;
    taken.insert(file.names.emplace_back(column.name));
    if (column.is_list && !settled_) usual_roles_[column.name] = Column::MULTI;
  }
  // Any row may have the columns that the schema or a flag names.
  for (const Partition& folder : file.folders) taken.insert(folder.key);
  const std::optional<std::string> time = TimeColumn();
  for (const TimePart part :
       {TimePart::kHour, TimePart::kWeekday, TimePart::kDay}) {
    if (time) taken.insert(TimePartName(*time, part));
  }
  const auto add = [&](const std::string& name) {
    if (taken.insert(name).second) file.names.push_back(name);
  };
  for (int i = 0; schema_ && i < (*schema_)->columns_size(); ++i) {
    const Column& column = (*schema_)->columns(i);
    if (column.role() != Column::ID) add(column.name());
  }
  for (const auto& [flag, name] : NamesInFlags()) {
    if (!IsGlob(name) && (flag != "--cross" || !schema_)) add(name);
  }
  return BindColumnsOf(std::move(layout), std::move(file));
}

absl::StatusOr<SharedLayout> LayoutBinder::BindColumnsOf(FileLayout layout,
                                                         LastBound file) {
  const auto dialect = [](const FileLayout& of) {
    return std::tie(of.is_text, of.format, of.delimiter, of.has_header);
  };
  if (last_.layout && dialect(*last_.layout) == dialect(layout) &&
      last_.names == file.names && last_.folders == file.folders)
    return last_.layout;
  FTRL_RETURN_IF_ERROR(Bind(file.names, file.folders, {}, layout));
  FTRL_RETURN_IF_ERROR(BindKeys(nullptr, layout));
  if (layout.has_columns) DropUnusedLabel(layout);
  file.layout = std::make_shared<FileLayout>(std::move(layout));
  last_ = std::move(file);
  return last_.layout;
}

}  // namespace ftrl
