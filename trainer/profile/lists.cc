#include "trainer/profile/lists.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "io/base/hash_tables.h"
#include "io/base/text.h"
#include "io/rows/numbers.h"
#include "trainer/profile/traits.h"

namespace ftrl {
namespace {

constexpr absl::string_view kListSeparators = ",|;^\x02";
constexpr absl::string_view kListPunctuation = "[]{}'\"";

// Braces around colons are JSON objects, and not PostgreSQL's arrays.
bool OpensList(absl::string_view text) {
  return text[0] == '[' || (text[0] == '{' && !absl::StrContains(text, ':'));
}

bool ArePrintedLists(const ColumnProfile& column) {
  // Text that was cut short has lost its closing bracket.
  return ShareOfCells(column, [](absl::string_view text) {
           return OpensList(text) && (text.back() == ']' ||
                                      text.back() == '}' || text.size() >= 256);
         }) >= 0.9;
}

// `1,204` and `12,5` are more likely to be numbers than lists of two.
bool AreNumbersWithCommas(const ColumnProfile& column) {
  return ShareOfCells(column, [](absl::string_view text) {
           const bool is_pair = std::ranges::count(text, ',') <= 1 &&
                                std::ranges::all_of(text, [](char c) {
                                  return IsDigit(c) || c == ',' || c == '-';
                                });
           const bool may_be_ids =
               text.find(',') == 3 && !absl::StrContains(text, '.');
           return is_pair || IsMissing(text) || ParseNumber(text) ||
                  (MarkShownBy(text) != DecimalMark::kUnknown && !may_be_ids);
         }) >= 0.95;
}

bool SplitsIntoItems(const ColumnProfile& column, char separator) {
  struct Places {
    size_t from_front;
    size_t from_back;
    bool front_varies = false;
    bool back_varies = false;
    bool stands_alone = false;
    size_t uses = 0;
  };
  HashMap<absl::string_view, Places> items;
  std::set<size_t> lengths;
  size_t uses = 0;
  bool has_prose = false;
  // A title that recurs in many rows counts once.
  for (const absl::string_view text :
       std::set<absl::string_view>(column.texts.begin(), column.texts.end())) {
    const std::vector<absl::string_view> parts =
        absl::StrSplit(text, separator, absl::SkipWhitespace());
    lengths.insert(parts.size());
    has_prose |= text.find_first_of(" /=") != absl::string_view::npos;
    for (size_t k = 0; k < parts.size(); ++k) {
      Places& places =
          items.try_emplace(Trim(parts[k]), Places{k, parts.size() - k})
              .first->second;
      places.front_varies |= places.from_front != k;
      places.back_varies |= places.from_back != parts.size() - k;
      places.stands_alone |= parts.size() == 1;
      places.uses += parts.size() > 1;
      uses += parts.size() > 1;
    }
  }
  size_t moving = 0;
  for (const auto& [item, places] : items) {
    if (places.stands_alone || (places.front_varies && places.back_varies))
      moving += places.uses;
  }
  // Items from a large vocabulary seldom recur, but their number varies.
  return (uses > 0 && 3 * moving >= uses) ||
         (!has_prose && lengths.size() >= 3);
}

}  // namespace

std::optional<char> ListSeparatorOf(const ColumnProfile& column) {
  constexpr double kMinShare = 0.05;
  if (ArePrintedLists(column)) return ',';
  std::optional<char> best;
  double best_share = kMinShare;
  for (const char separator : kListSeparators) {
    const double share = ShareHolding(column, separator);
    if (share < best_share ||
        (separator == ',' && AreNumbersWithCommas(column)) ||
        !SplitsIntoItems(column, separator))
      continue;
    best = separator;
    best_share = share;
  }
  return best;
}

std::string SeparatorsOf(const ColumnProfile& column) {
  const bool is_split = column.cells > column.filled();
  const char commonest = *std::ranges::max_element(
      kListSeparators, {},
      [&](char mark) { return ShareHolding(column, mark); });
  std::string own(1,
                  is_split ? ',' : ListSeparatorOf(column).value_or(commonest));
  const double openings =
      ShareOfCells(column, OpensList) * static_cast<double>(column.cells);
  if (2 * openings > static_cast<double>(column.filled())) {
    absl::StrAppend(&own, kListPunctuation);
    // NumPy prints numbers as `[1 2 3]`.
    if (!is_split && ShareHolding(column, ',') + ShareHolding(column, '\'') +
                             ShareHolding(column, '"') ==
                         0)
      own += ' ';
  }
  std::string separators;
  for (const char mark : absl::StrCat(kListSeparators, kListPunctuation, " ")) {
    if (absl::StrContains(own, mark) ||
        (mark != ' ' && ShareHolding(column, mark) == 0))
      separators += mark;
  }
  return separators;
}

}  // namespace ftrl
