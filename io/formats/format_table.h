// The formats of text, each described once. Other code asks what a format has,
// and never which one it is.

#ifndef FTRL_IO_FORMATS_FORMAT_TABLE_H_
#define FTRL_IO_FORMATS_FORMAT_TABLE_H_

#include <array>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "io/input.pb.h"
#include "io/json/json_parser.h"
#include "io/rows/block.h"
#include "io/tokens/libsvm_parser.h"

namespace ftrl {

struct FormatInfo {
  Format format;
  absl::string_view name;  // As `--format` spells it.
  std::array<absl::string_view, 3> extensions = {};
  // Takes the first row, with no line end.
  bool (*looks_like)(absl::string_view line) = nullptr;
  RowSplitter whole_rows = nullptr;
  ParserMaker make_parser = nullptr;  // Null for FORMAT_UNKNOWN alone.

  // Its features lie in columns with roles, and not in fields that rows name.
  bool has_columns = false;
  // Set if its rows name their columns. It takes the first lines.
  absl::StatusOr<std::vector<NamedColumn>> (*first_columns)(
      absl::string_view lines) = nullptr;
  char delimiter = ',';  // Unless the first line has more of another.
  // Set if its files have no header.
  std::vector<std::string> (*fixed_columns)() = nullptr;
  // Of a column that no flag names. If null, it is a category.
  Column::Role (*default_role)(absl::string_view column) = nullptr;

  bool has_tags = false;    // A row may start with its id.
  bool has_groups = false;  // A row may have a `qid`.
  // Whether the first lines, where rows need no label, start with label:weight.
  Likelihood (*has_label_weights)(absl::string_view lines) = nullptr;
};

// What rows in memory are read as, and text of which only a delimiter is known.
inline constexpr Format kTableFormat = FORMAT_CSV;
inline constexpr Format kMatrixFormat = FORMAT_LIBSVM;
inline constexpr Format kNoFormat = FORMAT_UNKNOWN;

// A format with no row in the table is described as kNoFormat is.
const FormatInfo& InfoOf(Format format);

inline bool IsTable(Format format) { return InfoOf(format).has_columns; }
inline std::string FormatName(Format format) {
  return std::string(InfoOf(format).name);
}

inline bool HasFixedColumns(Format format) {
  return InfoOf(format).fixed_columns != nullptr;
}
// Whether the schema lists every field that a row can have.
inline bool HasFixedFields(const Schema& schema) {
  return IsTable(schema.dialect().format()) && !schema.open();
}
inline bool NamesColumns(Format format) {
  return InfoOf(format).first_columns != nullptr;
}

// Whether rows of both formats give features of the same kind.
inline bool SameFamily(Format a, Format b) {
  return a == b || (IsTable(a) && IsTable(b));
}

// Those that have a row, in the order of their numbers.
std::vector<Format> KnownFormats();

// From the extension under any suffix of compression; else kNoFormat.
Format FormatOfPath(absl::string_view path);

// From the first row; kNoFormat if it is unclear. With `own_names`, the user
// names the columns, so formats that fix them are left out.
Format FormatOfLine(absl::string_view line, bool own_names = false);

// `head` is the start of a file; five bytes are enough.
bool IsParquet(absl::string_view head);

// An error that says what `head`, the start of a file, is if it is not UTF-8
// text.
absl::Status CheckLooksLikeText(absl::string_view head);

}  // namespace ftrl

#endif  // FTRL_IO_FORMATS_FORMAT_TABLE_H_
