#include "trainer/profile/dates.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "io/base/text.h"
#include "io/rows/numbers.h"

namespace ftrl {
namespace {

std::vector<int64_t> ReadDates(
    std::span<const std::string> texts,
    absl::FunctionRef<std::optional<int64_t>(absl::string_view)> read) {
  std::vector<int64_t> dates;
  size_t others = 0;
  for (const std::string& text : texts) {
    if (const std::optional<int64_t> date = read(text)) {
      dates.push_back(*date);
    } else if (!IsMissing(text) && ++others > 10 + dates.size()) {
      break;
    }
  }
  if (dates.size() < 19 * others) dates.clear();
  return dates;
}

std::vector<int64_t> ReadTimes(std::span<const std::string> texts,
                               const TimeFormat& format) {
  // Postcodes and ids look like serial dates that have no time of day.
  if (std::ranges::all_of(texts, [](const std::string& text) {
        return text.size() <= 5 || IsMissing(text);
      }))
    return {};
  return ReadDates(texts, [&](absl::string_view text) {
    const std::optional<WrittenTime> time = format.Parse(text);
    return time ? std::optional(time->micros) : std::nullopt;
  });
}

// Reads a year of `year_digits` digits that is followed by a month, and perhaps
// by a day and a time, with no separators or as in `2024-03`.
std::vector<int64_t> ReadCompactDates(std::span<const std::string> texts,
                                      size_t year_digits) {
  return ReadDates(
      texts, [&](absl::string_view cell) -> std::optional<int64_t> {
        constexpr std::array<absl::string_view, 5> kHighest = {"12", "31", "23",
                                                               "59", "59"};
        std::string text(cell);
        if (text.size() == 7 && text[4] == '-') text.erase(4, 1);
        int64_t date = 0;
        if (text.size() < 6 || text.size() % 2 != 0 ||
            text.size() > year_digits + 10 ||
            !std::ranges::all_of(text, IsDigit) ||
            !absl::SimpleAtoi(text, &date) ||
            !(year_digits == 4
                  ? text.starts_with("19") || text.starts_with("20")
                  : text.size() == 8))
          return std::nullopt;
        for (size_t part = 0; year_digits + 2 * part < text.size(); ++part) {
          const std::string digits = text.substr(year_digits + 2 * part, 2);
          if (digits > kHighest[part] || (part < 2 && digits == "00"))
            return std::nullopt;
        }
        return date;
      });
}

}  // namespace

Trend TrendOf(std::span<const int64_t> values) {
  if (values.empty()) return Trend::kNone;
  bool rises = false;
  for (const size_t distance :
       {(values.size() + 1) / 2, values.size() / 8 + 1}) {
    size_t up = 0;
    size_t down = 0;
    for (size_t i = distance; i < values.size(); ++i) {
      up += values[i] > values[i - distance];
      down += values[i] < values[i - distance];
    }
    // Shuffled values fall as often as they rise, even if most are equal.
    if (down > 0 && 10 * down > up + down) return Trend::kNone;
    rises |= up > 0;
  }
  return rises ? Trend::kRising : Trend::kConstant;
}

std::vector<int64_t> TimesOf(std::span<const std::string> texts,
                             const TimeFormat* format) {
  std::vector<int64_t> times =
      ReadTimes(texts, format != nullptr ? *format : TimeFormat());
  if (format != nullptr || times.empty()) return times;
  const auto number = std::ranges::find_if(texts, [](const std::string& text) {
    return !IsMissing(text) && ParseNumber(text);
  });
  if (number == texts.end()) return times;
  // Ids look the same, and so does an hour such as 2024031409.
  const size_t digits = std::min(number->find('.'), number->size());
  if (digits > 13 || TrendOf(times) != Trend::kRising ||
      !ReadCompactDates(texts, 4).empty())
    times.clear();
  return times;
}

std::optional<DateOrder> OrderOfDates(std::span<const std::string> texts) {
  std::set<DateOrder> orders;
  const auto read = [&](absl::string_view text) -> std::optional<int64_t> {
    const std::optional<DateOrder> order = OrderShownBy(text);
    if (!order) return std::nullopt;
    if (*order != DateOrder::kUnknown) orders.insert(*order);
    return 0;
  };
  if (ReadDates(texts, read).empty()) return std::nullopt;
  return orders.size() == 1 ? *orders.begin() : DateOrder::kUnknown;
}

bool AreCalendarDates(std::span<const std::string> texts) {
  const auto first = std::ranges::find_if_not(
      texts, [](const std::string& text) { return IsMissing(text); });
  if (first == texts.end()) return false;
  if (ParseNumber(*first))
    return first->size() >= 8 && (!ReadCompactDates(texts, 4).empty() ||
                                  !ReadCompactDates(texts, 2).empty());
  return !ReadTimes(texts, TimeFormat(DateOrder::kDayFirst)).empty() ||
         !ReadTimes(texts, TimeFormat(DateOrder::kMonthFirst)).empty();
}

Trend TrendOfDates(std::span<const std::string> texts) {
  return std::max(
      {TrendOf(ReadTimes(texts, TimeFormat(DateOrder::kDayFirst))),
       TrendOf(ReadTimes(texts, TimeFormat(DateOrder::kMonthFirst))),
       TrendOf(ReadCompactDates(texts, 4)),
       TrendOf(ReadCompactDates(texts, 2))});
}

}  // namespace ftrl
