#include "io/rows/common_times.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "io/base/text.h"
#include "io/rows/time_format.h"

namespace ftrl {
namespace {

constexpr int64_t kYear2000 = 946684800 * kMicrosPerSecond;
constexpr int64_t kYear2100 = 4102444800 * kMicrosPerSecond;

// Reads a spreadsheet's serial date from 2000 to 2100, such as 45365.39583. It
// counts days, and is rounded to a second since few decimals are exact.
std::optional<WrittenTime> ParseSerialDate(absl::string_view text) {
  constexpr double kSerialOf1970 = 25569;
  double days = 0;
  if (text.find_first_not_of("0123456789.") != absl::string_view::npos ||
      std::min(text.find('.'), text.size()) != 5 ||
      !absl::SimpleAtod(text, &days))
    return std::nullopt;
  const int64_t micros =
      std::llrint((days - kSerialOf1970) * kSecondsPerDay) * kMicrosPerSecond;
  if (micros < kYear2000 || micros >= kYear2100) return std::nullopt;
  return WrittenTime{micros, WrittenTime::Kind::kWallClock};
}

// Reads Unix seconds, milliseconds or microseconds, or a serial date. From 2000
// to 2100, the size of the number shows its unit.
std::optional<WrittenTime> ParseNumberAsTime(absl::string_view text) {
  // From 2030 on, seconds may look like the dates 2024031409 and 2403140930.
  if (text.size() == 10 && text >= "19" &&
      (ParseIsoTime(absl::StrCat(text.substr(0, 4), "-", text.substr(4, 2), "-",
                                 text.substr(6, 2))) ||
       ParseIsoTime(absl::StrCat("20", text.substr(0, 2), "-",
                                 text.substr(2, 2), "-", text.substr(4, 2)))))
    return std::nullopt;
  for (const int64_t micros_per_unit :
       {kMicrosPerSecond, int64_t{1000}, int64_t{1}}) {
    const std::optional<WrittenTime> time =
        ParseUnixTime(text, micros_per_unit);
    if (time && time->micros >= kYear2000 && time->micros < kYear2100)
      return time;
  }
  return ParseSerialDate(text);
}

// Removes the longest prefix whose characters pass `test`, and returns it.
absl::string_view TakeWhile(absl::string_view& text, const auto& test) {
  const absl::string_view taken =
      text.substr(0, std::ranges::find_if_not(text, test) - text.begin());
  text.remove_prefix(taken.size());
  return taken;
}

// Returns the number of a month from its English name or its first letters, or
// 0.
int MonthNamed(absl::string_view word) {
  constexpr std::array<absl::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  for (size_t k = 0; k < kMonths.size() && word.size() >= 3; ++k) {
    if (absl::StartsWithIgnoreCase(kMonths[k], word))
      return static_cast<int>(k) + 1;
  }
  return 0;
}

// A date whose day and month may not be told apart yet.
struct WrittenDate {
  // Returns the order that the numbers themselves allow, if only one.
  DateOrder OnlyOrder() const {
    if ((first > 12) == (second > 12)) return DateOrder::kUnknown;
    return first > 12 ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  }

  int year;
  // The other two parts, in the order in which they are written.
  int first;
  int second;
  DateOrder fixed_order;   // The order that its spelling implies, if any.
  absl::string_view rest;  // What follows the date.
};

// Splits `2024/03/14`, `14.03.2024`, `3/14/2024`, `14 Mar 2024` or `Thu, Mar
// 14, 2024`.
std::optional<WrittenDate> SplitDate(absl::string_view text) {
  const auto skip_separator = [&] {
    if (!text.empty() && absl::StrContains("./-,", text[0]))
      text.remove_prefix(1);
    absl::ConsumePrefix(&text, " ");
  };
  absl::string_view after_word = text;
  const absl::string_view word = TakeWhile(after_word, absl::ascii_isalpha);
  if (MonthNamed(word) == 0 &&
      (word.size() == 3 || absl::EndsWith(word, "day")))
    text = after_word;

  const bool has_dots = text.size() > 2 && (text[1] == '.' || text[2] == '.');
  std::array<absl::string_view, 3> parts;
  std::array<int, 3> numbers = {};
  std::optional<size_t> named;
  for (size_t k = 0; k < parts.size(); ++k) {
    if (k > 0 || !word.empty()) skip_separator();
    parts[k] = TakeWhile(text, IsDigit);
    if (absl::SimpleAtoi(parts[k], &numbers[k])) continue;
    numbers[k] = MonthNamed(TakeWhile(text, absl::ascii_isalpha));
    if (numbers[k] == 0 || named) return std::nullopt;
    named = k;
  }
  if (parts[1].size() > 2) return std::nullopt;
  if (parts[0].size() == 4 && parts[2].size() <= 2 && named != 2)
    return WrittenDate{numbers[0], numbers[1], numbers[2],
                       DateOrder::kMonthFirst, text};
  if (parts[2].size() != 4 || parts[0].size() > 2) return std::nullopt;
  // Dots are used only where the day comes first.
  const DateOrder order = named == 0          ? DateOrder::kMonthFirst
                          : named || has_dots ? DateOrder::kDayFirst
                                              : DateOrder::kUnknown;
  return WrittenDate{numbers[2], numbers[0], numbers[1], order, text};
}

// Rewrites what follows a date, such as ` 9:30 PM`, as ISO 8601 would have it.
std::optional<std::string> IsoClock(absl::string_view text) {
  if (text.empty()) return "";
  int hour = 0;
  if (TakeWhile(text, [](char c) { return absl::StrContains(" ,T:", c); })
          .empty() ||
      !absl::SimpleAtoi(TakeWhile(text, IsDigit), &hour))
    return std::nullopt;
  const absl::string_view minutes = TakeWhile(text, [](char c) {
    return IsDigit(c) || c == ':' || c == '.' || c == ',';
  });
  // `09:00-10:00` is more likely a range of hours than a time with an offset.
  if (minutes.size() <= 3 && absl::StartsWith(text, "-")) return std::nullopt;
  text = Trim(absl::StripPrefix(text, "\u202F"));
  const bool is_pm = absl::StartsWithIgnoreCase(text, "pm");
  if (is_pm || absl::StartsWithIgnoreCase(text, "am")) {
    if (hour < 1 || hour > 12) return std::nullopt;
    hour = hour % 12 + (is_pm ? 12 : 0);
    text = Trim(text.substr(2));
  }
  return absl::StrFormat("T%02d%s%s", hour, minutes,
                         text == "GMT" ? "Z" : text);
}

}  // namespace

std::optional<DateOrder> OrderShownBy(absl::string_view text) {
  const std::optional<WrittenDate> date = SplitDate(text);
  if (!date || date->fixed_order != DateOrder::kUnknown) return std::nullopt;
  return date->OnlyOrder();
}

std::optional<WrittenTime> ParseCommonTime(absl::string_view text,
                                           DateOrder order) {
  const std::optional<WrittenDate> date = SplitDate(text);
  if (!date) return ParseNumberAsTime(text);
  if (date->fixed_order != DateOrder::kUnknown) order = date->fixed_order;
  if (order == DateOrder::kUnknown) order = date->OnlyOrder();
  if (order == DateOrder::kUnknown && date->first != date->second)
    return std::nullopt;
  const bool day_first = order == DateOrder::kDayFirst;
  const std::optional<std::string> clock = IsoClock(date->rest);
  if (!clock) return std::nullopt;
  return ParseIsoTime(absl::StrFormat(
      "%04d-%02d-%02d%s", date->year, day_first ? date->second : date->first,
      day_first ? date->first : date->second, *clock));
}

}  // namespace ftrl
