// Recognizes columns of times and dates, and whether they rise with the rows.
// Each function takes evenly spaced cells, in the order of their rows.

#ifndef FTRL_TRAINER_PROFILE_DATES_H_
#define FTRL_TRAINER_PROFILE_DATES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/rows/time_format.h"

namespace ftrl {

enum class Trend : uint8_t { kNone, kConstant, kRising };

// Returns how `values` move. Logs are only roughly in order, so this compares
// values that lie far apart, and allows a tenth of the moves to be falls.
Trend TrendOf(std::span<const int64_t> values);

// Returns the cells as times, or nothing unless nearly all that are not missing
// can be read in `format`. If `format` is null, any clear spelling counts, but
// numbers only if they rise, as Unix seconds, milliseconds, or serial dates
// with a time of day.
std::vector<int64_t> TimesOf(std::span<const std::string> texts,
                             const TimeFormat* format);

// Returns the order that dates such as `03/04/2024` show among them, or
// kUnknown if they show none or both. Returns nullopt unless nearly all cells
// are spelt so.
std::optional<DateOrder> OrderOfDates(std::span<const std::string> texts);

// Returns whether the cells are days or times that could not be ids, such as
// `2024-03-14 09:00`, `20240314` or `24031409`, in any order.
bool AreCalendarDates(std::span<const std::string> texts);

// Returns the strongest trend of the cells in any reading as dates, such as
// `03/04/2024` in either order, or `20130101`.
Trend TrendOfDates(std::span<const std::string> texts);

}  // namespace ftrl

#endif  // FTRL_TRAINER_PROFILE_DATES_H_
