// Timestamps of rows, and their conversion to and from local time in a time
// zone.

#ifndef FTRL_IO_ROWS_TIMESTAMP_H_
#define FTRL_IO_ROWS_TIMESTAMP_H_

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace ftrl {

inline constexpr int64_t kMicrosPerSecond = 1000000;
inline constexpr int64_t kSecondsPerDay = 86400;

constexpr int64_t FloorDivide(int64_t a, int64_t positive) {
  return a / positive - (a % positive < 0);
}

// An instant, or a date without a time, which stands for the start of that day.
// The default value is an unknown time.
struct Timestamp {
  static constexpr int64_t kNone = std::numeric_limits<int64_t>::min();

  static Timestamp At(int64_t micros, bool date_only) {
    return {2 * micros + date_only};
  }
  bool known() const { return code != kNone; }
  bool date_only() const { return (code & 1) != 0; }
  int64_t micros() const { return code >> 1; }  // Since 1970, in UTC.

  int64_t code = kNone;  // Packed files store this encoding.
};

// A time as it is written in the input, before a time zone is applied.
struct WrittenTime {
  enum class Kind : uint8_t { kInstant, kWallClock, kDate };

  // Returns true if the time is within the years 1 to 9999.
  bool in_range() const {
    return micros >= -62135596800 * kMicrosPerSecond &&
           micros < 253402300800 * kMicrosPerSecond;
  }

  int64_t micros = 0;  // Since 1970; in local time unless `kind` is kInstant.
  Kind kind = Kind::kInstant;
};

// The hour and the weekday can be columns. The day is used only to slice rows.
enum class TimePart : uint8_t { kHour, kWeekday, kDay };

// Returns the name of a part of a time column, such as "when.hour".
std::string TimePartName(absl::string_view column, TimePart part);

// Parses a duration such as `90s`, `5m`, `1.5h`, `7d` or `2w`. Returns nullopt
// unless it is a whole number of seconds, from one second to 100 years.
std::optional<uint64_t> ParseDuration(absl::string_view text);
// Writes a duration in the largest unit, up to days, that divides it.
std::string DurationText(uint64_t seconds);

// The range [since, until) that --since and --until select, in microseconds.
struct TimeWindow {
  bool Holds(Timestamp timestamp) const {
    return timestamp.micros() >= since && timestamp.micros() < until;
  }
  bool is_set() const { return *this != TimeWindow(); }
  bool operator==(const TimeWindow&) const = default;

  int64_t since = std::numeric_limits<int64_t>::min();
  int64_t until = std::numeric_limits<int64_t>::max();
};

inline constexpr absl::string_view kNoTimeForWindow =
    "the time is missing, and --since and --until need it";

// Converts between timestamps and local time in one time zone. It caches the
// zone's UTC offset by day. Not thread-safe.
class ZoneClock {
 public:
  // A part is empty if the timestamp lacks it. The text is static, and 64 bytes
  // past the end of each part may be read.
  struct Parts {
    absl::string_view hour;     // 0 to 23.
    absl::string_view weekday;  // 1 (Monday) to 7.
  };

  explicit ZoneClock(absl::TimeZone zone) : zone_(zone) {}

  // Converts `time` to a timestamp. A local time that occurs twice means the
  // first occurrence. One that the clock skips uses the offset from before the
  // change.
  Timestamp Place(WrittenTime time) {
    return time.kind == WrittenTime::Kind::kInstant
               ? Timestamp::At(time.micros, false)
               : FromLocalTime(time);
  }

  // Returns the local hour and weekday. The next call overwrites the result.
  const Parts& PartsOf(Timestamp timestamp) {
    // Most rows of a log are in the same hour as the previous row.
    if (timestamp.date_only() || timestamp.code < hour_begin_.code ||
        timestamp.code >= hour_end_.code)
      FindParts(timestamp);
    return parts_;
  }
  // Returns one part of `timestamp` as text. A day has the form 2024-03-14.
  std::string Text(Timestamp timestamp, TimePart part);

 private:
  struct Day {
    int64_t number = Timestamp::kNone;
    // The UTC offset in seconds. Unset if it changes within a day of this day.
    std::optional<int> offset = std::nullopt;
    // If `offset` is unset: the Unix time of the change, or kNone if there are
    // several, and the offsets before and after it.
    int64_t change = Timestamp::kNone;
    int before = 0;
    int after = 0;
  };

  const Day& DayOf(int64_t seconds);
  Day LookUp(int64_t number) const;
  Timestamp FromLocalTime(WrittenTime time);
  void FindParts(Timestamp timestamp);
  int64_t LocalSeconds(Timestamp timestamp);

  absl::TimeZone zone_;
  Parts parts_;
  // `parts_` is valid for instants in [hour_begin_, hour_end_).
  Timestamp hour_begin_;
  Timestamp hour_end_;
  std::array<Day, 512> days_ = {};
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_TIMESTAMP_H_
