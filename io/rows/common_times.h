// Reads times for which no format is named, in the common spellings that have
// only one reading. TimeFormat tries ISO 8601 first, and then these.

#ifndef FTRL_IO_ROWS_COMMON_TIMES_H_
#define FTRL_IO_ROWS_COMMON_TIMES_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "io/rows/timestamp.h"

namespace ftrl {

// The order of the numbers in a date such as `03/04/2024`.
enum class DateOrder : uint8_t { kUnknown, kDayFirst, kMonthFirst };

// Returns the order that a time shows, as `13/04/2024` does, or kUnknown if it
// fits both. Returns nullopt unless it is spelt in that way.
std::optional<DateOrder> OrderShownBy(absl::string_view text);

// Parses a date with a year of four digits and an optional time of day, or a
// Unix time or a spreadsheet's serial date from 2000 to 2100. `order` is that
// of the input's dates, if it is known. Returns nullopt for other text, and for
// a date with two readings.
std::optional<WrittenTime> ParseCommonTime(absl::string_view text,
                                           DateOrder order);

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_COMMON_TIMES_H_
