// Reads the text of a time by `--time-format`. Nothing is guessed.

#ifndef FTRL_IO_ROWS_TIME_FORMAT_H_
#define FTRL_IO_ROWS_TIME_FORMAT_H_

#include <array>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "io/rows/timestamp.h"

namespace ftrl {

// A date; or a date, `T` or a space, a time to the minute or finer, and perhaps
// an offset, `Z` or `UTC`.
std::optional<WrittenTime> ParseIsoTime(absl::string_view text);

// The minute of the last ISO time, which the next row of a log mostly shares.
struct LastMinute {
  std::array<char, 16> text = {};
  std::optional<int64_t> micros;
};

class TimeFormat {
 public:
  // ISO 8601.
  TimeFormat() = default;
  // `name` is `iso`, `unix`, `unix-ms`, `unix-us`, or a pattern of strftime.
  static absl::StatusOr<TimeFormat> Named(const std::string& name);

  // `text` is trimmed. What is finer than a microsecond is dropped.
  std::optional<WrittenTime> Parse(absl::string_view text) const;
  // The same, sooner for times in order.
  std::optional<WrittenTime> Parse(absl::string_view text,
                                   LastMinute& last) const;
  std::string WhyNot(absl::string_view text) const;

 private:
  std::optional<WrittenTime> ParseUnixTime(absl::string_view text) const;
  std::optional<WrittenTime> ParseFixedWidth(absl::string_view text) const;
  std::optional<WrittenTime> ParseByPattern(absl::string_view text) const;

  std::string name_ = "iso";
  int64_t micros_per_unit_ = 0;  // For the unix formats.
  std::string pattern_;          // As Abseil takes it.
  WrittenTime::Kind kind_ = WrittenTime::Kind::kInstant;
  // Of a pattern that has only plain numbers: one character for each of the
  // text, with a small code in place of each digit.
  std::string fixed_width_;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_TIME_FORMAT_H_
