#include "trainer/profile/traits.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/time/time.h"
#include "io/base/text.h"
#include "io/rows/numbers.h"
#include "io/rows/time_format.h"

namespace ftrl {
namespace {

// Returns the time format of `text`: ISO 8601, a date such as 20240314, or a
// Unix time since 2001 in seconds or finer. Returns "" for other text.
absl::string_view FormatOfCell(absl::string_view text) {
  if (ParseIsoTime(text)) return "iso";
  if (!std::ranges::all_of(text, IsDigit)) return "";
  if (text.size() == 10 || text.size() == 13 || text.size() == 16)
    return text[0] != '1'      ? ""
           : text.size() == 10 ? "unix"
           : text.size() == 13 ? "unix-ms"
                               : "unix-us";
  static const TimeFormat date = *TimeFormat::Named("%Y%m%d");
  return text.size() == 8 && absl::StartsWith(text, "20") && date.Parse(text)
             ? "%Y%m%d"
             : "";
}

// Compares cells that are far apart, since logs are only roughly in order.
bool RisesAsText(const std::vector<std::string>& cells) {
  const size_t half = cells.size() / 2;
  size_t rising = 0;
  for (size_t i = 0; i < half; ++i) rising += cells[i] <= cells[i + half];
  return 10 * rising >= 9 * half;
}

// Returns how often each number occurs in the cells, or an empty map if
// there are few distinct numbers.
std::map<double, size_t> UsesOfManyNumbers(const ColumnProfile& column) {
  constexpr size_t kMany = 50;
  std::map<double, size_t> uses;
  for (const double number : NumbersOf(column)) ++uses[number];
  if (uses.size() < kMany) uses.clear();
  return uses;
}

bool IsPartOfDate(absl::string_view text) {
  absl::Time time;
  const auto reads_as = [&](const char* pattern) {
    return absl::ParseTime(pattern, text, &time, nullptr);
  };
  return std::ranges::any_of(text, IsDigit) || ParseLabel(text) ||
         reads_as("%b") || reads_as("%a");
}

}  // namespace

double ShareOfCells(const ColumnProfile& column,
                    absl::FunctionRef<bool(absl::string_view)> test) {
  return static_cast<double>(std::ranges::count_if(column.texts, test)) /
         static_cast<double>(std::max<size_t>(column.texts.size(), 1));
}

double ShareHolding(const ColumnProfile& column, char mark) {
  return ShareOfCells(column, [&](absl::string_view text) {
    return absl::StrContains(text, mark);
  });
}

std::vector<double> NumbersOf(const ColumnProfile& column) {
  std::vector<double> numbers;
  for (const std::string& text : column.texts) {
    const std::optional<double> number = ParseNumber(text);
    const bool is_padded =
        text.size() > 1 && text[0] == '0' && IsDigit(text[1]);
    if (number && std::isfinite(*number) && !is_padded) {
      numbers.push_back(*number);
    } else if (!IsMissing(text)) {
      return {};
    }
  }
  return numbers;
}

absl::string_view TimeFormatOf(const ColumnProfile& column) {
  const std::vector<std::string>& cells = column.texts;
  absl::string_view format;
  for (size_t i = 0; i < std::min<size_t>(cells.size(), 10) && format.empty();
       ++i)
    format = FormatOfCell(cells[i]);
  if (format.empty() || (format != "iso" && !RisesAsText(cells))) return "";
  return ShareOfCells(column,
                      [&](absl::string_view text) {
                        return FormatOfCell(text) == format;
                      }) >= 0.9
             ? format
             : "";
}

bool HoldsFractions(const ColumnProfile& column) {
  const std::map<double, size_t> uses = UsesOfManyNumbers(column);
  return 2 * std::ranges::count_if(uses,
                                   [](const auto& use) {
                                     return use.first != std::floor(use.first);
                                   }) >
         std::ssize(uses);
}

bool MayHoldCounts(const ColumnProfile& column) {
  constexpr double kNearZero = 50;
  const std::map<double, size_t> uses = UsesOfManyNumbers(column);
  if (uses.empty() || HoldsFractions(column)) return false;
  std::vector<double> sorted = NumbersOf(column);
  std::ranges::sort(sorted);
  const double largest = sorted.back();
  const double commonest =
      std::ranges::max_element(uses, {},
                               &std::pair<const double, size_t>::second)
          ->first;
  return std::distance(uses.lower_bound(0), uses.lower_bound(kNearZero)) >=
             15 &&
         commonest < kNearZero && largest > 10 * sorted[sorted.size() / 2] &&
         largest > 1.1 * static_cast<double>(uses.size());
}

bool IsNumbering(const ColumnProfile& column) {
  constexpr double kMinDistinct = 200;
  const std::vector<double> numbers = NumbersOf(column);
  const double distinct = column.values.Distinct();
  if (numbers.empty() || distinct < kMinDistinct ||
      !std::ranges::all_of(
          numbers, [](double x) { return x == std::floor(x); }))
    return false;
  const auto [low, high] = std::ranges::minmax(numbers);
  return high - low <= 1.25 * distinct;
}

bool IsUnique(const ColumnProfile& column, double share) {
  const ValueSample& values = column.values;
  // The sample's counts are exact, but it may lack a very common value. The
  // estimate of distinct values is checked too, to catch that case.
  constexpr double kEstimateError = 0.1;
  return column.cells >= 100 &&
         static_cast<double>(values.entries.size()) >=
             share * static_cast<double>(values.Uses()) &&
         values.Distinct() >=
             (share - kEstimateError) * static_cast<double>(column.cells);
}

bool NeverReturns(const ColumnProfile& column) {
  uint64_t returns = 0;
  for (const ValueSample::Entry& entry : column.values.entries)
    returns += entry.returns;
  return column.cells >= 100 && 50 * returns < column.values.Uses();
}

bool ComesInRuns(const ColumnProfile& column) {
  const auto cells = static_cast<double>(column.cells);
  double same_by_chance = 0;
  for (const ValueSample::Entry& entry : column.values.entries)
    same_by_chance += std::pow(static_cast<double>(entry.uses()) / cells, 2);
  return column.runs == 1 ||
         static_cast<double>(column.runs) < 0.7 * cells * (1 - same_by_chance);
}

bool MayBeDate(const ColumnProfile& column) {
  constexpr uint64_t kLongRun = 50;
  const bool comes_in_runs =
      column.runs <= std::max<uint64_t>(column.filled() / kLongRun, 1);
  return (comes_in_runs && std::ranges::all_of(column.texts, IsPartOfDate)) ||
         !TimeFormatOf(column).empty();
}

std::string ShapeOf(const ColumnProfile& column) {
  std::string shape;
  for (const char c : column.texts.empty() ? "" : column.texts[0]) {
    const char kind = IsDigit(c)               ? '9'
                      : absl::ascii_isupper(c) ? 'A'
                      : absl::ascii_islower(c) ? 'a'
                                               : c;
    if (!shape.ends_with(kind)) shape += kind;
  }
  return shape;
}

}  // namespace ftrl
