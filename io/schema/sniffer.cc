#include "io/schema/sniffer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "io/base/globs.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/input_path.h"
#include "io/files/records.h"
#include "io/formats/format_table.h"
#include "io/json/json_parser.h"
#include "io/packed/packed_parser.h"
#include "io/rows/cells.h"
#include "io/rows/feature_hash.h"
#include "io/rows/numbers.h"

namespace ftrl {
namespace {

constexpr size_t kLinesForKeys = 64;
constexpr size_t kBytesForKeys = size_t{1} << 20;

Names Numbered(size_t count) {
  Names names;
  for (size_t i = 1; i <= count; ++i) names.push_back(absl::StrCat(i));
  return names;
}

// Returns the first lines of `head`, from which a new schema takes its keys, or
// nullopt if `head` is too short.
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
  const auto count = std::ranges::count(line, '\x01');
  return count > 0 &&
         count >= std::ranges::count(line, DelimiterOfLine(line, ','));
}

// Returns whether `cells` include all the `expected` names, which shows that a
// supposedly headerless file has a header.
bool NamesAllFeatures(const Names& cells, const Names& expected) {
  const HashSet<absl::string_view> present(cells.begin(), cells.end());
  return expected.size() > 1 &&
         std::ranges::all_of(expected, [&](const auto& name) {
           return !ParseNumber(name) && present.contains(name);
         });
}

absl::string_view FirstLine(absl::string_view head) {
  return head.substr(0, head.find('\n'));
}

FileShape ShapeFor(Format format) {
  FileShape shape;
  shape.layout.format = format;
  shape.layout.has_columns = IsTable(format);
  return shape;
}

// Chooses the format of a file that must fit a known schema.
absl::StatusOr<Format> FormatUnderSchema(const InputState& input, Format named,
                                         absl::string_view line) {
  const Format format = (*input.schema)->dialect().format();
  // A model that was trained on a table accepts JSON too, and vice versa.
  if (named == kNoFormat && IsTable(format)) {
    const Format seen = FormatOfLine(line);
    if (NamesColumns(seen) ||
        (NamesColumns(format) && IsTable(seen) && Trim(line)[0] != '{'))
      named = seen;
  }
  if (SameFamily(named, format) && NamesColumns(named) != NamesColumns(format))
    return named;
  if (named == kNoFormat || SameFamily(named, format)) return format;
  return DataError(
      "its file name suggests ", FormatName(named), ", but ",
      input.request.stored ? "the model was trained on " : "the first file is ",
      FormatName(format), ". Give --format to say what it is");
}

// `named` is the format that the file's name suggests, if any.
absl::StatusOr<Format> ChooseFormat(const InputState& input, Format named,
                                    absl::string_view head,
                                    std::vector<std::string>& notes) {
  const InputOptions& options = input.request.options;
  if (options.dialect().has_format()) return input.dialect.format();
  if (input.schema) return FormatUnderSchema(input, named, FirstLine(head));
  if (named != kNoFormat) return named;
  if (LooksLikeHive(FirstLine(head))) {
    if (input.dialect.has_delimiter()) return kTableFormat;
    return UsageError(
        "this looks like a Hive text file. Give --delimiter '\\x01' "
        "--multi-separator '\\x02' --missing '\\N', and --columns or "
        "--no-header");
  }

  const bool own_names =
      options.dialect().has_header() || !options.columns().empty();
  Format seen = kNoFormat;
  for (const absl::string_view line : absl::StrSplit(head, '\n')) {
    seen = FormatOfLine(line, own_names);
    // A comment or a lone label does not reveal the format, but the next line
    // may.
    if (absl::StartsWith(line, "#") && !IsTable(seen)) continue;
    if (seen != kNoFormat || !ParseLabel(Trim(line))) break;
  }
  if (seen == kNoFormat && input.dialect.has_delimiter()) seen = kTableFormat;
  if (seen == kNoFormat)
    return UsageError(
        "the format is unclear from the first line, ", Quoted(FirstLine(head)),
        ". Give --format, or --skip-lines if that line is a title");
  notes.push_back(absl::StrCat("the first line looks like ", FormatName(seen),
                               ". If that is wrong, give --format"));
  return seen;
}

// Returns the names of the `count` columns of a table that has no header.
absl::StatusOr<Names> NameColumns(const InputState& input, Format format,
                                  size_t count) {
  const InputRequest& request = input.request;
  Names names = input.HeaderlessNames();
  if (names.empty() && !input.schema && HasFixedColumns(format))
    names = InfoOf(format).fixed_columns();
  const bool may_grow =
      !input.is_settled && request.extends_schema && !request.resumes;
  if (names.empty() || (may_grow && names == Numbered(names.size())))
    names = Numbered(count);
  if (count == names.size()) return names;

  // Rows to score may leave out the label, and then the impressions too.
  const Column* const label = input.Find(Column::LABEL);
  Names unlabelled = names;
  for (const Column* column : {label, input.Find(Column::IMPRESSIONS)}) {
    if (request.labels != Labels::kUnused || column == nullptr) break;
    std::erase(unlabelled, column->name());
    if (count == unlabelled.size()) return unlabelled;
  }
  return DataError("the first row has ", Counted(count, "cell"), ", but ",
                   WithCommas(names.size()), " columns are expected",
                   count + 1 == names.size() && label != nullptr
                       ? ". Is the label missing?"
                       : ". Name them with --columns, or give --skip-lines if "
                         "that row is a title");
}

// Sets the names of a table that is expected to have no header, unless its
// first row, which `shape.names` holds, turns out to be one.
absl::Status NameHeaderless(const InputState& input, FileShape& shape) {
  absl::StatusOr<Names> given =
      NameColumns(input, shape.layout.format, shape.names.size());
  const Names features = input.schema && input.request.options.columns().empty()
                             ? CellFeatures(**input.schema)
                             : given.value_or(Names());
  shape.layout.has_header = NamesAllFeatures(shape.names, features);
  if (shape.layout.has_header) return absl::OkStatus();
  FTRL_ASSIGN_OR_RETURN(shape.names, std::move(given));
  return absl::OkStatus();
}

absl::Status SniffTable(const InputState& input, Format named,
                        absl::string_view head, FileShape& shape) {
  const Dialect& dialect = input.dialect;
  FileLayout& layout = shape.layout;
  const bool by_name =
      IsTable(named) && !input.request.options.dialect().has_format();
  const char expected = InfoOf(by_name ? named : layout.format).delimiter;
  layout.delimiter = dialect.delimiter().empty()
                         ? DelimiterOfLine(FirstLine(head), expected)
                         : dialect.delimiter()[0];
  if (layout.delimiter != expected && dialect.delimiter().empty())
    shape.notes.push_back("cells are separated by " +
                          Quoted({&layout.delimiter, 1}));
  layout.quotes = dialect.quotes();
  layout.trusts_quotes = dialect.has_quotes();
  layout.escape = dialect.escape()[0];
  if (layout.escape == layout.delimiter)
    return UsageError("--escape must differ from the delimiter");

  Cells cells;
  const size_t row_bytes =
      cells.Split(head, layout.delimiter, layout.quotes, layout.escape);
  if (cells.fault() == Cells::Fault::kUnclosedQuote)
    return absl::OutOfRangeError(
        "a quote in the first row is never closed. If quotes are plain text "
        "here, give --no-quotes");
  if (cells.size() > kMaxRowFeatures)
    return DataError("the first row exceeds the limit of ",
                     Counted(kMaxRowFeatures, "column"));
  for (size_t i = 0; i < cells.size(); ++i)
    shape.names.push_back(ColumnName(cells[i]));

  layout.has_header = dialect.header() && !HasFixedColumns(layout.format);
  if (!layout.has_header) FTRL_RETURN_IF_ERROR(NameHeaderless(input, shape));
  if (layout.has_header) shape.header_bytes = row_bytes;
  if (IsUtf8Text(head.substr(0, shape.header_bytes))) return absl::OkStatus();
  return DataError(
      "the header is not UTF-8 text. Give --encoding, such as latin1 or "
      "cp1252");
}

// Lists the columns of a format whose rows name them, such as JSON Lines.
absl::Status SniffKeys(const InputState& input, absl::string_view head,
                       FileShape& shape) {
  const std::optional<SharedSchema>& schema = input.schema;
  shape.layout.has_header = shape.layout.names_columns = true;
  const absl::StatusOr<std::vector<NamedColumn>> first =
      InfoOf(shape.layout.format)
          .first_columns(
              schema ? FirstLine(head) : LinesForKeys(head).value_or(head),
              input.dialect);
  // With a schema, the parser reports a bad row when it reaches it.
  if (!schema) FTRL_RETURN_IF_ERROR(first.status());

  const auto lies_in_ignored_object = [&](const std::string& name) {
    return std::ranges::any_of(
        input.request.options.ignore(), [&](const std::string& item) {
          return name.starts_with(NestedName(ColumnName(item), ""));
        });
  };
  HashSet<std::string> taken;
  for (const NamedColumn& column : first.value_or(std::vector<NamedColumn>())) {
    if (schema ? column.is_null : lies_in_ignored_object(column.name)) continue;
    taken.insert(shape.names.emplace_back(column.name));
    if (column.is_list) shape.usual_roles[column.name] = Column::MULTI;
  }

  // Any row may have the columns that the schema or a flag names, except those
  // that come from folders and times.
  for (const Partition& folder : shape.folders) taken.insert(folder.key);
  if (const std::optional<std::string> time = input.TimeColumn()) {
    for (const TimePart part :
         {TimePart::kHour, TimePart::kWeekday, TimePart::kDay})
      taken.insert(TimePartName(*time, part));
  }
  const auto add = [&](const std::string& name) {
    if (taken.insert(name).second) shape.names.push_back(name);
  };
  if (schema) {
    for (const Column& column : (*schema)->columns()) {
      if (column.role() != Column::ID) add(column.name());
    }
  }
  for (const auto& [flag, name] : NamesInFlags(input.request)) {
    if (!IsGlob(name) && (flag != "--cross" || !schema)) add(name);
  }
  return absl::OkStatus();
}

// Where rows need no label, a leading `1:0.5` could be a label with a weight,
// or a feature with a value.
absl::Status CheckUnlabelled(const std::string& path, absl::string_view head,
                             FileShape& shape) {
  const auto has_label_weights = InfoOf(shape.layout.format).has_label_weights;
  if (has_label_weights == nullptr) return absl::OkStatus();
  const Likelihood likelihood = has_label_weights(head);
  if (likelihood == Likelihood::kYes)
    return DataError(
        "every row starts with what looks like a label and a weight. ",
        kLabelWeightRemedy,
        ". If those are features, put any label before them");
  if (likelihood == Likelihood::kMaybe)
    shape.warning = absl::StrCat(
        InputPath{path, {}}.Name(),
        ": every row starts with 0: or 1:, which is read as a feature. ",
        kLabelWeightRemedy);
  return absl::OkStatus();
}

}  // namespace

std::vector<Partition> PartitionsOf(absl::string_view path) {
  std::vector<Partition> partitions;
  for (const absl::string_view folder :
       absl::StrSplit(path.substr(0, path.rfind('/') + 1), '/')) {
    const size_t equals = folder.find('=');
    if (equals == 0 || equals == absl::string_view::npos) continue;
    Partition partition = {ColumnName(PercentDecoded(folder.substr(0, equals))),
                           PercentDecoded(folder.substr(equals + 1))};
    if (!IsUtf8Text(partition.key) || !IsUtf8Text(partition.value))
      partition = {ColumnName(Printable(folder.substr(0, equals))),
                   Printable(folder.substr(equals + 1))};
    // Hive writes the first of these for null, and DuckDB the second.
    if (partition.value == "__HIVE_DEFAULT_PARTITION__" ||
        partition.value == "NULL")
      partition.value.clear();
    std::erase_if(partitions, [&](const Partition& outer) {
      return outer.key == partition.key;
    });
    partitions.push_back(std::move(partition));
  }
  return partitions;
}

std::optional<size_t> CommentBytesAboveJson(const InputState& input,
                                            const std::string& path,
                                            absl::string_view lines) {
  const Format named = input.NamedFormat(path);
  const bool may_be_json = named == kNoFormat
                               ? input.dialect.header() &&
                                     IsTable(input.ExpectedFormat(kTableFormat))
                               : NamesColumns(named);
  if (!may_be_json || !IsJsonComment(Trim(FirstLine(lines)))) return 0;
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    if (Trim(line).empty() || IsJsonComment(Trim(line))) continue;
    return named != kNoFormat || NamesColumns(FormatOfLine(line))
               ? line.data() - lines.data()
               : 0;
  }
  if (named != kNoFormat) return lines.size();
  if (lines.size() >= kBytesForKeys) return 0;
  return std::nullopt;
}

bool WantsMoreLines(const InputState& input, absl::string_view head) {
  return !input.schema && NamesColumns(FormatOfLine(FirstLine(head))) &&
         !LinesForKeys(head);
}

absl::StatusOr<FileShape> SniffText(const InputState& input,
                                    const std::string& path,
                                    absl::string_view head) {
  const Format named = FormatOfPath(path);
  std::vector<std::string> notes;
  FTRL_ASSIGN_OR_RETURN(const Format format,
                        ChooseFormat(input, named, head, notes));
  FileShape shape = ShapeFor(format);
  shape.notes = std::move(notes);
  shape.layout.is_text = true;
  shape.layout.whole_rows = InfoOf(format).whole_rows;
  shape.layout.make_parser = InfoOf(format).make_parser;
  if (shape.layout.make_parser == nullptr)
    return UsageError("the format is unknown. Give --format");

  if (IsTable(format)) {
    shape.folders = PartitionsOf(path);
    FTRL_RETURN_IF_ERROR(NamesColumns(format)
                             ? SniffKeys(input, head, shape)
                             : SniffTable(input, named, head, shape));
  } else if (input.request.labels != Labels::kRequired) {
    FTRL_RETURN_IF_ERROR(CheckUnlabelled(path, head, shape));
  }
  return shape;
}

absl::StatusOr<FileShape> SniffPacked(const InputState& input,
                                      const PackedHeader& header) {
  if (header.hash_rule() != kHashRule) return NewerReleaseError();
  if (input.request.needs_names && !header.has_names())
    return UsageError(
        "feature names are needed, but the file was packed without them. Pack "
        "it again with --names");
  const Schema& packed = header.schema();
  const Format format = packed.dialect().format();
  if (!SameFamily(format, input.ExpectedFormat(format)))
    return DataError("it was packed from ", FormatName(format),
                     ", but the model or the first file has a different "
                     "format. Give --format ",
                     FormatName(format),
                     " if both name their features in the same way");

  FileShape shape = ShapeFor(format);
  shape.layout.packed = true;
  shape.layout.names_columns = packed.open();
  shape.layout.make_parser = MakePackedParser;
  shape.names = ColumnNames(packed);
  shape.base_margins_beside = packed.needs_base_margins();
  return shape;
}

absl::Status SniffMemory(const InputState& input, FileShape& shape) {
  FileLayout& layout = shape.layout;
  const Format format = layout.has_columns ? kTableFormat : kMatrixFormat;
  const Format expected = input.ExpectedFormat(format);
  if (!SameFamily(format, expected))
    return DataError("this data in memory is treated as ", FormatName(format),
                     ", but the model or --format says ", FormatName(expected),
                     ". Give --format ", FormatName(format),
                     " if both name their features in the same way");

  layout.format = format;
  layout.has_header = true;
  layout.names_columns = !shape.maps.empty();
  if (!layout.has_columns || !shape.labels_beside) return absl::OkStatus();

  const InputOptions& options = input.request.options;
  const Column* const stored = input.Find(Column::LABEL);
  const std::string label = options.has_label() ? ColumnName(options.label())
                            : stored != nullptr ? stored->name()
                                                : "label";
  if (std::ranges::count(shape.names, label) > 0)
    return UsageError(
        "it has the label column ", Quoted(label),
        ", but labels were also passed separately. Give only one of the two");
  shape.names.push_back(label);
  return absl::OkStatus();
}

}  // namespace ftrl
