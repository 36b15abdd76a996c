// A row's time, and what a clock and a calendar show then in a zone.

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

// An instant, or a date alone, which stands for its first instant.
struct Timestamp {
  static constexpr int64_t kNone = std::numeric_limits<int64_t>::min();

  static Timestamp At(int64_t micros, bool date_only) {
    return {2 * micros + date_only};
  }
  bool known() const { return code != kNone; }
  bool date_only() const { return (code & 1) != 0; }
  int64_t micros() const { return code >> 1; }  // Since 1970, in UTC.

  int64_t code = kNone;  // As packed files hold it.
};

// A time as its source gives it.
struct WrittenTime {
  enum class Kind : uint8_t { kInstant, kWallClock, kDate };

  // Within the years 1 to 9999.
  bool in_range() const {
    return micros >= -62135596800 * kMicrosPerSecond &&
           micros < 253402300800 * kMicrosPerSecond;
  }

  int64_t micros = 0;  // Since 1970; unless an instant, on the zone's clock.
  Kind kind = Kind::kInstant;
};

// The first two are columns; the last only slices rows.
enum class TimePart : uint8_t { kHour, kWeekday, kDay };

// "when.hour".
std::string TimePartName(absl::string_view column, TimePart part);

// The rows that --since and --until keep.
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

// It remembers the zone's offset on the days that it has seen. One thread at a
// time.
class ZoneClock {
 public:
  // Empty for what a moment lacks. They last for ever, and 64 bytes past each
  // may be read.
  struct Parts {
    absl::string_view hour;     // 0 to 23.
    absl::string_view weekday;  // 1, which is Monday, to 7.
  };

  explicit ZoneClock(absl::TimeZone zone) : zone_(zone) {}

  // A time that the clock shows twice is the first, and one that it skips is
  // read with the offset from before the change.
  Timestamp Place(WrittenTime time) {
    return time.kind == WrittenTime::Kind::kInstant
               ? Timestamp::At(time.micros, false)
               : FromLocalTime(time);
  }

  // They last until the next call.
  const Parts& PartsOf(Timestamp timestamp) {
    // Most rows of a log are in the hour of the one before.
    if (timestamp.date_only() || timestamp.code < hour_begin_.code ||
        timestamp.code >= hour_end_.code)
      FindParts(timestamp);
    return parts_;
  }
  // A day is as in 2024-03-14.
  std::string Text(Timestamp timestamp, TimePart part);

 private:
  struct Day {
    int64_t number = Timestamp::kNone;
    // Unset if it changes within a day of this one.
    std::optional<int> offset = std::nullopt;
    // Then: the second when, or kNone if twice; and the offsets around it.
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
  Timestamp hour_begin_;  // Of the instants that have `parts_`.
  Timestamp hour_end_;
  std::array<Day, 512> days_ = {};
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_TIMESTAMP_H_
