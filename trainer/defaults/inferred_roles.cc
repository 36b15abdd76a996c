#include "trainer/defaults/inferred_roles.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <tuple>

#include "io/base/text.h"
#include "io/rows/numbers.h"
#include "trainer/profile/dates.h"
#include "trainer/profile/lists.h"

namespace ftrl {
namespace {

// Returns the --time-format that `column` needs and its dates show, or "".
std::string FormatShownBy(const ColumnProfile& column) {
  const DateOrder order =
      OrderOfDates(column.texts).value_or(DateOrder::kUnknown);
  if (order == DateOrder::kUnknown) return "";
  return order == DateOrder::kDayFirst ? "day-first" : "month-first";
}

// Returns --time and any --time-format, or no flag if no column is the time.
InputOptions ChooseTime(const Profile& head,
                        const std::vector<std::string>& columns,
                        const Dialect& dialect) {
  InputOptions chosen;
  // Of several, the finest is the time of the event, and then the earliest.
  std::tuple<size_t, size_t, int64_t, std::string> best;
  for (const std::string& name : columns) {
    const ColumnProfile& column = head.Of(name);
    if (column.cells > column.filled() || 2 * column.filled() < head.rows())
      continue;
    const std::string spelling = dialect.has_time_format()
                                     ? dialect.time_format()
                                     : FormatShownBy(column);
    const absl::StatusOr<TimeFormat> format = TimeFormat::Named(spelling);
    const std::vector<int64_t> times =
        TimesOf(column.texts, format.ok() ? &*format : nullptr);
    if (TrendOf(times) == Trend::kNone) continue;
    const auto rank = std::tuple(std::set(times.begin(), times.end()).size(),
                                 size_t{column.filled()}, -times[0], name);
    if (rank < best) continue;
    best = rank;
    chosen.Clear();
    chosen.set_time(name);
    if (!dialect.has_time_format() && format.ok())
      chosen.mutable_dialect()->set_time_format(spelling);
  }
  return chosen;
}

DecimalMark MarkOfColumn(const ColumnProfile& column) {
  for (const std::string& text : column.texts) {
    if (text.find_first_of(".,") == std::string::npos) continue;
    if (const DecimalMark mark = MarkShownBy(text);
        mark != DecimalMark::kUnknown)
      return mark;
    if (!IsDigit(text.back())) break;
  }
  return DecimalMark::kUnknown;
}

// Returns the numbers of a column that has many distinct fractions, and little
// else. Returns nothing for any other column.
std::vector<double> FractionsOf(const ColumnProfile& column,
                                const CellSpelling& spelling) {
  const auto has_mark = [](const std::string& text) {
    return text.find_first_of(".,") != std::string::npos;
  };
  if (std::ranges::none_of(column.texts, has_mark)) return {};
  std::vector<double> numbers;
  std::set<absl::string_view> words;
  std::string plain;
  for (const std::string& text : column.texts) {
    plain.resize(text.size());
    plain.resize(spelling.Normalize(text, plain.data()).value_or(0));
    const double number = ParseNumber(plain).value_or(NAN);
    // A code such as 007.5 is not a magnitude.
    if (std::isfinite(number) &&
        !(text.size() > 1 && text[0] == '0' && IsDigit(text[1]))) {
      numbers.push_back(number);
    } else if (!IsMissing(text) && words.insert(text).second &&
               words.size() > 20 + numbers.size()) {
      return {};
    }
  }
  const std::set<double> distinct(numbers.begin(), numbers.end());
  const auto count_off_grid = [&](double steps) {
    return std::ranges::count_if(distinct, [&](double x) {
      return std::abs(x * steps - std::round(x * steps)) > 1e-4;
    });
  };
  // Versions such as 16.1 have one decimal, and they recur.
  const size_t many = count_off_grid(10) == 0 ? 100 : 50;
  const bool are_many =
      distinct.size() >= many ||
      (distinct.size() >= 10 && 5 * distinct.size() >= 4 * numbers.size());
  if (!are_many || 10 * words.size() > distinct.size() + 10 ||
      4 * count_off_grid(1) < std::ssize(distinct))
    numbers.clear();
  return numbers;
}

bool AreSmall(const std::vector<double>& numbers) {
  double squares = 0;
  for (const double number : numbers) squares += number * number;
  const double size = std::sqrt(squares / static_cast<double>(numbers.size()));
  // Far smaller numbers would move the margin too little to be learned.
  return size <= 3 && size >= 0.02;
}

}  // namespace

InputOptions InferRoles(const Profile& head,
                        const std::vector<std::string>& columns,
                        const InputOptions& given, bool reads_decimal_commas) {
  InputOptions chosen;
  if (!given.has_time()) chosen = ChooseTime(head, columns, given.dialect());

  // A file has one decimal mark. If any fractions have a comma, those that have
  // a point are codes.
  std::vector<std::pair<std::string, DecimalMark>> others;
  DecimalMark mark = DecimalMark::kPoint;
  for (const std::string& name : columns) {
    const ColumnProfile& column = head.Of(name);
    if (name == chosen.time()) continue;
    if (const std::optional<char> separator = column.cells == column.filled()
                                                  ? ListSeparatorOf(column)
                                                  : std::nullopt) {
      // A stated separator holds for every list.
      const Dialect& dialect = given.dialect();
      if (!dialect.has_multi_separator() ||
          dialect.multi_separator() == std::string(1, *separator))
        chosen.add_multi(name);
      continue;
    }
    others.emplace_back(name, MarkOfColumn(column));
    if (reads_decimal_commas && others.back().second == DecimalMark::kComma &&
        !FractionsOf(column, CellSpelling(given.dialect(), DecimalMark::kComma))
             .empty())
      mark = DecimalMark::kComma;
  }
  for (const auto& [name, own_mark] : others) {
    const ColumnProfile& column = head.Of(name);
    const std::vector<double> numbers = FractionsOf(
        column, CellSpelling(given.dialect(),
                             own_mark == mark || mark == DecimalMark::kComma
                                 ? mark
                                 : DecimalMark::kUnknown));
    if (numbers.empty()) continue;
    // A list of fractions, such as an embedding, cannot be bucketed.
    if (AreSmall(numbers)) {
      chosen.add_numeric(name);
    } else if (column.cells == column.filled()) {
      chosen.add_bucket(name);
    }
  }
  MakeLenient(given, chosen);
  return chosen;
}

void MakeLenient(const InputOptions& given, InputOptions& chosen) {
  if (chosen.numeric().empty() && chosen.bucket().empty() && !chosen.has_time())
    return;
  if (given.numeric().empty() && given.bucket().empty() && !given.has_time())
    return chosen.add_lenient("*");
  chosen.mutable_lenient()->MergeFrom(chosen.numeric());
  chosen.mutable_lenient()->MergeFrom(chosen.bucket());
  if (chosen.has_time()) chosen.add_lenient(chosen.time());
}

}  // namespace ftrl
