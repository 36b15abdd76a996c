// The table of text input formats, and the detection of a file's format. Other
// code asks what properties a format has, and never which format it is.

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
  absl::string_view name;  // The value of `--format`.
  std::array<absl::string_view, 3> extensions = {};
  // Returns whether a first row, without its line ending, is in this format.
  bool (*looks_like)(absl::string_view line) = nullptr;
  RowSplitter whole_rows = nullptr;
  ParserMaker make_parser = nullptr;  // Null only for FORMAT_UNKNOWN.

  // Whether features come from columns that have roles, rather than from fields
  // that each row names.
  bool has_columns = false;
  // Finds the columns in a file's first lines. Set only for formats whose rows
  // name their own columns.
  absl::StatusOr<std::vector<NamedColumn>> (*first_columns)(
      absl::string_view lines, const Dialect& dialect) = nullptr;
  char delimiter = ',';  // Used unless the first line has more of another.
  // Returns the column names. Set only for formats that have no header line.
  std::vector<std::string> (*fixed_columns)() = nullptr;
  // Returns the role of a column that no flag names. If this is null, such
  // columns are categories.
  Column::Role (*default_role)(absl::string_view column) = nullptr;

  bool has_tags = false;    // A row may start with its id.
  bool has_groups = false;  // A row may have a `qid`.
  // Returns how likely it is that the first lines start with `label:weight`,
  // which looks like a feature when rows need no label. May be null.
  Likelihood (*has_label_weights)(absl::string_view lines) = nullptr;
};

// Tables in memory, and text of which only the delimiter is known, are read as
// kTableFormat. Matrices in memory are read as kMatrixFormat.
inline constexpr Format kTableFormat = FORMAT_CSV;
inline constexpr Format kMatrixFormat = FORMAT_LIBSVM;
inline constexpr Format kNoFormat = FORMAT_UNKNOWN;

// Returns the description of `format`, or of kNoFormat if the table lacks it.
const FormatInfo& InfoOf(Format format);

inline bool IsTable(Format format) { return InfoOf(format).has_columns; }
inline std::string FormatName(Format format) {
  return std::string(InfoOf(format).name);
}

inline bool HasFixedColumns(Format format) {
  return InfoOf(format).fixed_columns != nullptr;
}
// Returns whether the schema lists every field that a row can have.
inline bool HasFixedFields(const Schema& schema) {
  return IsTable(schema.dialect().format()) && !schema.open();
}
// Returns whether each row names its own columns, as in JSON Lines.
inline bool NamesColumns(Format format) {
  return InfoOf(format).first_columns != nullptr;
}

// Returns whether rows in the two formats give the same kind of features.
inline bool SameFamily(Format a, Format b) {
  return a == b || (IsTable(a) && IsTable(b));
}

// Returns the formats in the table, ordered by enum value.
std::vector<Format> KnownFormats();

// Detects the format from the extension, ignoring a compression suffix. Returns
// kNoFormat if the extension is unknown.
Format FormatOfPath(absl::string_view path);

// Detects the format from the first row, or returns kNoFormat. `own_names`
// means that the user names the columns, which rules out formats with fixed
// columns.
Format FormatOfLine(absl::string_view line, bool own_names = false);

// Detects Parquet from the start of a file. Five bytes are enough.
bool IsParquet(absl::string_view head);

// Returns an error that says what the file is, if its first bytes show that it
// is not UTF-8 text: for example UTF-16, an archive, Parquet or a model.
absl::Status CheckLooksLikeText(absl::string_view head);

}  // namespace ftrl

#endif  // FTRL_IO_FORMATS_FORMAT_TABLE_H_
