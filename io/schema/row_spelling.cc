#include "io/schema/row_spelling.h"

#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "io/base/text.h"
#include "io/rows/cells.h"

namespace ftrl {
namespace {

// A quick test that spares most files from being split, since a run may have
// many thousands of small ones.
bool MayHaveCommasInNumbers(absl::string_view rows, char delimiter) {
  if (delimiter != ',') return absl::StrContains(rows, ',');
  for (size_t at = rows.find('"'); at < rows.size() - 1;
       at = rows.find('"', at + 1)) {
    if (!absl::ascii_isalpha(rows[at + 1]) &&
        !absl::StrContains(",\"\r\n", rows[at + 1]))
      return true;
  }
  return false;
}

template <typename Choice>
Choice OnlyKnown(std::set<Choice> shown) {
  shown.erase(Choice::kUnknown);
  return shown.size() == 1 ? *shown.begin() : Choice::kUnknown;
}

// One writer spells all its dates alike, so any string of the JSON may show it.
DateOrder OrderOfStrings(absl::string_view rows) {
  std::set<DateOrder> orders;
  for (const absl::string_view text : absl::StrSplit(rows, '"')) {
    if (text.empty() || !absl::ascii_isdigit(text[0])) continue;
    orders.insert(OrderShownBy(absl::StrReplaceAll(text, {{"\\/", "/"}}))
                      .value_or(DateOrder::kUnknown));
  }
  return OnlyKnown(orders);
}

}  // namespace

RowSpelling SpellingOfRows(const FileLayout& layout, absl::string_view rows) {
  constexpr size_t kMaxBytes = size_t{8} << 10;
  if (!layout.has_columns || rows.empty()) return {};
  const bool is_cut = rows.size() > kMaxBytes;
  rows = rows.substr(0, kMaxBytes);
  if (layout.names_columns)
    return {.order = layout.HasRole(Column::TIME) ? OrderOfStrings(rows)
                                                  : DateOrder::kUnknown};
  std::vector<size_t> numbers;
  std::optional<size_t> time;
  for (size_t cell = 0; cell < layout.cells; ++cell) {
    const Column::Role role = layout.columns[cell].role();
    if (role == Column::TIME) time = cell;
    if (role == Column::NUMERIC || role == Column::BUCKET ||
        role == Column::WEIGHT || role == Column::BASE_MARGIN ||
        role == Column::IMPRESSIONS)
      numbers.push_back(cell);
  }
  if (!MayHaveCommasInNumbers(rows, layout.delimiter)) numbers.clear();

  std::set<DecimalMark> marks;
  std::set<DateOrder> orders;
  Cells cells;
  while (!rows.empty() && (time || !numbers.empty())) {
    rows.remove_prefix(
        cells.Split(rows, layout.delimiter, layout.quotes, layout.escape));
    if (cells.size() != layout.cells || (is_cut && !cells.ended())) continue;
    for (const size_t cell : numbers) {
      if (cells[cell].find_first_of(".,") != absl::string_view::npos)
        marks.insert(
            MarkShownBy(Trim(cells[cell]),
                        layout.columns[cell].role() == Column::IMPRESSIONS));
    }
    if (!time || IsMissing(Trim(cells[*time]))) continue;
    const std::optional<DateOrder> order = OrderShownBy(Trim(cells[*time]));
    if (order) orders.insert(*order);
    if (orders.empty()) time.reset();
  }
  return {OnlyKnown(marks), OnlyKnown(orders)};
}

FileLayout WithSpelling(FileLayout layout, const Dialect& dialect,
                        RowSpelling spelling) {
  layout.spelling = CellSpelling(dialect, spelling.mark);
  if (!dialect.has_time_format())
    layout.time_format = TimeFormat(spelling.order);
  return layout;
}

}  // namespace ftrl
