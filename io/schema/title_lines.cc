#include "io/schema/title_lines.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "io/base/text.h"
#include "io/formats/format_table.h"
#include "io/rows/block.h"
#include "io/rows/cells.h"
#include "io/rows/numbers.h"
#include "io/schema/roles.h"

namespace ftrl {
namespace {

using Roles = absl::flat_hash_map<absl::string_view, Column::Role>;

LineKind JudgeTokens(absl::string_view line, Format format) {
  line = Trim(line);
  if (ParseLabel(line)) return LineKind::kUnclear;
  if (FormatOfLine(line) != format) {
    return InfoOf(format).has_tags && absl::StrContains(line, '|')
               ? LineKind::kUnclear
               : LineKind::kTitle;
  }
  // `rows:100` may be either.
  return InfoOf(format).has_tags || !absl::ascii_isalpha(line[0])
             ? LineKind::kContent
             : LineKind::kUnclear;
}

bool NamesColumns(const Cells& cells, const Roles& roles) {
  size_t named = 0;
  for (size_t i = 0; i < cells.size(); ++i)
    named +=
        !ParseNumber(Trim(cells[i])) && roles.contains(ColumnName(cells[i]));
  return 2 * named > std::min(cells.size(), roles.size());
}

// Only labels and numbers can show that cells are a row's.
LineKind JudgeCells(const Cells& cells,
                    const std::vector<Column::Role>& roles) {
  bool has_number = false;
  size_t filled = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    const absl::string_view text = Trim(cells[i]);
    filled += !text.empty();
    if (IsMissing(text) || roles[i] == Column::CATEGORY ||
        roles[i] == Column::MULTI || roles[i] == Column::ID ||
        roles[i] == Column::IGNORED)
      continue;
    if (!ParseNumber(text) && !(roles[i] == Column::LABEL && ParseLabel(text)))
      return LineKind::kTitle;
    has_number = true;
  }
  if (has_number) return LineKind::kContent;
  // A spreadsheet pads a title with delimiters.
  return filled == 1 && cells.size() > 1 ? LineKind::kTitle
                                         : LineKind::kUnclear;
}

}  // namespace

LineKind JudgeLine(absl::string_view line, const Dialect& dialect,
                   const Schema& schema,
                   const std::vector<std::string>& names) {
  const Format format = dialect.format();
  if (!IsTable(format)) return JudgeTokens(line, format);

  Cells cells;
  cells.Split(line,
              dialect.delimiter().empty()
                  ? DelimiterOfLine(line, InfoOf(format).delimiter)
                  : dialect.delimiter()[0],
              dialect.quotes());
  if (cells.fault() == Cells::Fault::kUnclosedQuote) return LineKind::kUnclear;
  Roles roles;
  for (const Column& column : schema.columns())
    roles[column.name()] = column.role();
  const bool has_header =
      dialect.header() && InfoOf(format).fixed_columns == nullptr;
  if (NamesColumns(cells, roles))
    return has_header ? LineKind::kContent : LineKind::kTitle;
  if (has_header) return LineKind::kTitle;

  std::vector<Column::Role> in_order;
  for (const std::string& name : names) {
    const auto found = roles.find(name);
    in_order.push_back(found == roles.end() ? Column::IGNORED : found->second);
  }
  if (cells.size() + 1 == in_order.size()) std::erase(in_order, Column::LABEL);
  return cells.size() == in_order.size() ? JudgeCells(cells, in_order)
                                         : LineKind::kTitle;
}

}  // namespace ftrl
