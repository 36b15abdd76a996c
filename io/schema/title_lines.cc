#include "io/schema/title_lines.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "io/base/hash_tables.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/block.h"
#include "io/rows/numbers.h"
#include "io/schema/dialects.h"
#include "io/schema/roles.h"

namespace ftrl {
namespace {

using Lines = std::vector<absl::string_view>;

LineKind ClassifyTokenLine(absl::string_view line, Format format) {
  const bool has_tags = InfoOf(format).has_tags;
  line = Trim(has_tags ? line : line.substr(0, line.find('#')));
  if (ParseLabel(line)) return LineKind::kUnclear;
  if (FormatOfLine(line) != format) {
    const bool starts_as_row =
        ParseLabel(line.substr(0, line.find_first_of(" \t"))) &&
        absl::StrContains(line, ':');
    return starts_as_row || (has_tags && absl::StrContains(line, '|'))
               ? LineKind::kUnclear
               : LineKind::kTitle;
  }
  // A line such as `rows:100` could be a title or a row.
  return has_tags || !absl::ascii_isalpha(line[0]) ? LineKind::kContent
                                                   : LineKind::kUnclear;
}

class TableLineClassifier {
 public:
  TableLineClassifier(const InputState& input, char usual_delimiter)
      : dialect_(input.dialect), usual_delimiter_(usual_delimiter) {
    for (const Column& column : (*input.schema)->columns())
      roles_[column.name()] = column.role();
  }

  LineKind Classify(const Lines& lines, const Names& names) const {
    const std::vector<std::string> cells =
        CellsOfLine(lines[0], dialect_, usual_delimiter_);
    std::vector<Column::Role> roles;
    for (const std::string& name : names) {
      const auto found = roles_.find(name);
      roles.push_back(found == roles_.end() ? Column::IGNORED : found->second);
    }
    if (cells.size() + 2 == roles.size())
      std::erase(roles, Column::IMPRESSIONS);
    if (cells.size() + 1 == roles.size()) std::erase(roles, Column::LABEL);
    if (cells.size() != roles.size() || 2 * CountNames(cells) > cells.size() ||
        CountsUp(cells))
      return LineKind::kTitle;

    size_t numbers = 0;
    size_t damaged = 0;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (IsMissing(cells[i]) || !HoldsNumbers(roles[i])) continue;
      const bool is_label = roles[i] == Column::LABEL && ParseLabel(cells[i]);
      ++(is_label || ParseNumber(cells[i]) ? numbers : damaged);
    }
    if (numbers > 0 || RepeatsBelow(cells, lines)) return LineKind::kContent;
    // A spreadsheet pads a title with delimiters.
    const bool padded = cells.size() > 1 &&
                        std::ranges::count(cells, "") + 1 == std::ssize(cells);
    return padded || damaged > 0 ? LineKind::kTitle : LineKind::kUnclear;
  }

 private:
  static bool HoldsNumbers(Column::Role role) {
    return role != Column::CATEGORY && role != Column::MULTI &&
           role != Column::ID && role != Column::TIME &&
           role != Column::IGNORED;
  }

  // Detects the header 0, 1, 2, ... that pandas writes for unnamed columns.
  static bool CountsUp(const std::vector<std::string>& cells) {
    for (size_t i = 0; i < cells.size(); ++i) {
      if (cells[i] != absl::StrCat(i)) return false;
    }
    return true;
  }

  size_t CountNames(const std::vector<std::string>& cells) const {
    return std::ranges::count_if(cells, [&](const std::string& cell) {
      return !ParseNumber(cell) && roles_.contains(ColumnName(cell));
    });
  }

  // Returns whether a cell appears again in the same column of a later line. A
  // row's categories tend to repeat, but a header's words do not.
  bool RepeatsBelow(const std::vector<std::string>& cells,
                    const Lines& lines) const {
    for (size_t k = 1; k < lines.size(); ++k) {
      const std::vector<std::string> later =
          CellsOfLine(lines[k], dialect_, usual_delimiter_);
      for (size_t i = 0; later.size() == cells.size() && i < cells.size();
           ++i) {
        if (!cells[i].empty() && cells[i] == later[i]) return true;
      }
    }
    return false;
  }

  const Dialect& dialect_;
  const char usual_delimiter_;
  HashMap<absl::string_view, Column::Role> roles_;
};

}  // namespace

LineKind ClassifyLine(const InputState& input, absl::string_view head) {
  const FormatInfo& format = InfoOf(input.ExpectedFormat(kNoFormat));
  const absl::string_view line = head.substr(0, head.find('\n'));
  if (!format.has_columns) return ClassifyTokenLine(line, format.format);
  if (NamesColumns(FormatOfLine(line))) return LineKind::kContent;
  if (NamesColumns(format.format)) return LineKind::kTitle;
  // The user has said how many lines lie above a header, and the rows show it
  // if that is wrong.
  if (input.dialect.header() && format.fixed_columns == nullptr)
    return LineKind::kTitle;
  return TableLineClassifier(input, format.delimiter)
      .Classify(absl::StrSplit(head, '\n'), input.HeaderlessNames());
}

}  // namespace ftrl
