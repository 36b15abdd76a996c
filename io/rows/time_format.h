// Parses times, in the format that `--time-format` names, or else in any common
// spelling that has only one reading.

#ifndef FTRL_IO_ROWS_TIME_FORMAT_H_
#define FTRL_IO_ROWS_TIME_FORMAT_H_

#include <array>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/rows/common_times.h"  // IWYU pragma: export
#include "io/rows/timestamp.h"

namespace ftrl {

// Parses an ISO 8601 date. It may be followed by `T` or a space, a time to the
// minute or finer, and optionally a UTC offset, `Z` or `UTC`.
std::optional<WrittenTime> ParseIsoTime(absl::string_view text);

// Parses a count of units since 1970, which may have a sign and a fraction.
std::optional<WrittenTime> ParseUnixTime(absl::string_view text,
                                         int64_t micros_per_unit);

// Caches the minute of the last ISO time, which the next row of a log usually
// shares.
struct LastMinute {
  std::array<char, 16> text = {};
  std::optional<int64_t> micros;
};

class TimeFormat {
 public:
  // Constructs the format that applies when none is named. It reads ISO 8601,
  // and what ParseCommonTime does.
  // `order` is that of the input's dates, if it is known.
  explicit TimeFormat(DateOrder order = DateOrder::kUnknown) : order_(order) {}
  // Returns the format called `name`: `iso`, `unix`, `unix-ms`, `unix-us`,
  // `day-first`, `month-first`, or a strftime pattern. Returns a usage error
  // for an unsupported pattern.
  static absl::StatusOr<TimeFormat> Named(const std::string& name);

  // Parses `text`, which must be trimmed, and drops digits finer than a
  // microsecond. Returns nullopt if it is not a valid time in this format.
  std::optional<WrittenTime> Parse(absl::string_view text) const;
  // Like the above, but faster when consecutive ISO times share a minute.
  std::optional<WrittenTime> Parse(absl::string_view text,
                                   LastMinute& last) const;
  // Returns the error message for text that Parse rejected.
  std::string WhyNot(absl::string_view text) const;

 private:
  std::optional<WrittenTime> ParseFixedWidth(absl::string_view text) const;
  std::optional<WrittenTime> ParseByPattern(absl::string_view text) const;

  std::string name_;  // It is empty if any common spelling is read.
  DateOrder order_;
  int64_t micros_per_unit_ = 0;  // For the unix formats.
  std::string pattern_;          // In the syntax of absl::ParseTime.
  WrittenTime::Kind kind_ = WrittenTime::Kind::kInstant;
  // For a pattern whose directives are all fixed-width numbers, a template of
  // the text with a small field code in place of each digit. Otherwise empty.
  std::string fixed_width_;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_TIME_FORMAT_H_
