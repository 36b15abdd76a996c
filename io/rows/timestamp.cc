#include "io/rows/timestamp.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/civil_time.h"

namespace ftrl {
namespace {

// Returns the text of a number from 0 to 23, padded for SIMD reads.
absl::string_view SmallNumber(uint64_t number) {
  static constexpr char kDigits[48 + 64] =
      "000102030405060708091011121314151617181920212223";
  const size_t size = number < 10 ? 1 : 2;
  return {&kDigits[2 * number + 2 - size], size};
}

constexpr std::array<std::pair<char, uint64_t>, 5> kDurationUnits = {
    {{'d', kSecondsPerDay},
     {'h', 3600},
     {'m', 60},
     {'s', 1},
     {'w', 7 * kSecondsPerDay}}};

}  // namespace

std::optional<uint64_t> ParseDuration(absl::string_view text) {
  constexpr double kMaxSeconds = 36525.0 * kSecondsPerDay;
  for (const auto& [letter, unit] : kDurationUnits) {
    double count = 0;
    if (text.empty() || text.back() != letter ||
        !absl::SimpleAtod(text.substr(0, text.size() - 1), &count))
      continue;
    const double seconds = count * static_cast<double>(unit);
    if (seconds >= 1 && seconds <= kMaxSeconds &&
        std::abs(seconds - std::round(seconds)) < 1e-3)
      return std::llrint(seconds);
  }
  return std::nullopt;
}

std::string DurationText(uint64_t seconds) {
  const auto [letter, unit] = *std::ranges::find_if(
      kDurationUnits,
      [&](const auto& one) { return seconds % one.second == 0; });
  return std::to_string(seconds / unit) + letter;
}

std::string TimePartName(absl::string_view column, TimePart part) {
  constexpr std::array<absl::string_view, 3> kEndings = {".hour", ".weekday",
                                                         ".day"};
  return absl::StrCat(column, kEndings[static_cast<size_t>(part)]);
}

ZoneClock::Day ZoneClock::LookUp(int64_t number) const {
  const absl::Time first = absl::FromUnixSeconds((number - 1) * kSecondsPerDay);
  Day day = {.number = number,
             .before = zone_.At(first).offset,
             .after = zone_.At(first + absl::Hours(72)).offset};
  absl::TimeZone::CivilTransition change;
  if (day.before == day.after) {
    day.offset = day.before;
  } else if (zone_.NextTransition(first, &change) &&
             change.to - change.from == day.after - day.before) {
    day.change = change.from - absl::CivilSecond() - day.before;
  }
  return day;
}

inline const ZoneClock::Day& ZoneClock::DayOf(int64_t seconds) {
  const int64_t number = FloorDivide(seconds, kSecondsPerDay);
  Day& day = days_[static_cast<uint64_t>(number) % days_.size()];
  if (day.number != number) [[unlikely]]
    day = LookUp(number);
  return day;
}

Timestamp ZoneClock::FromLocalTime(WrittenTime time) {
  const int64_t seconds = FloorDivide(time.micros, kMicrosPerSecond);
  const Day& day = DayOf(seconds);
  const int64_t offset =
      day.offset ? *day.offset
      : day.change == Timestamp::kNone
          ? seconds -
                absl::ToUnixSeconds(zone_.At(absl::CivilSecond() + seconds).pre)
      : seconds < day.change + std::max(day.before, day.after) ? day.before
                                                               : day.after;
  return Timestamp::At(time.micros - offset * kMicrosPerSecond,
                       time.kind == WrittenTime::Kind::kDate);
}

inline int64_t ZoneClock::LocalSeconds(Timestamp timestamp) {
  const int64_t seconds = FloorDivide(timestamp.micros(), kMicrosPerSecond);
  const Day& day = DayOf(seconds);
  return seconds + (day.offset ? *day.offset
                    : day.change == Timestamp::kNone
                        ? zone_.At(absl::FromUnixSeconds(seconds)).offset
                    : seconds < day.change ? day.before
                                           : day.after);
}

void ZoneClock::FindParts(Timestamp timestamp) {
  hour_begin_ = hour_end_ = Timestamp();
  if (!timestamp.known()) {
    parts_ = {SmallNumber(0).substr(0, 0), SmallNumber(0).substr(0, 0)};
    return;
  }
  // Counting from a Monday long before any timestamp keeps the result positive.
  constexpr int64_t kFirstMonday = (4 - int64_t{7} * 10000000) * kSecondsPerDay;
  const auto local =
      static_cast<uint64_t>(LocalSeconds(timestamp) - kFirstMonday);
  const uint64_t hours = local / 3600;
  parts_ = {SmallNumber(hours % 24).substr(0, timestamp.date_only() ? 0 : 2),
            SmallNumber(hours / 24 % 7 + 1)};

  const int64_t seconds = FloorDivide(timestamp.micros(), kMicrosPerSecond);
  const int64_t begin = seconds - static_cast<int64_t>(local % 3600);
  const Day& day = DayOf(seconds);
  const bool is_steady =
      day.offset || (day.change != Timestamp::kNone &&
                     (day.change <= begin || day.change >= begin + 3600));
  if (timestamp.date_only() || !is_steady) return;
  hour_begin_ = Timestamp::At(begin * kMicrosPerSecond, false);
  hour_end_ = Timestamp::At((begin + 3600) * kMicrosPerSecond, false);
}

std::string ZoneClock::Text(Timestamp timestamp, TimePart part) {
  if (part == TimePart::kDay && timestamp.known()) {
    return absl::FormatCivilTime(
        absl::CivilDay() +
        FloorDivide(LocalSeconds(timestamp), kSecondsPerDay));
  }
  const Parts& parts = PartsOf(timestamp);
  return std::string(part == TimePart::kHour ? parts.hour : parts.weekday);
}

}  // namespace ftrl
