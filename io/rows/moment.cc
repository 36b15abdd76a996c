#include "io/rows/moment.h"

#include "absl/strings/str_cat.h"
#include "absl/time/civil_time.h"

namespace ftrl {
namespace {

absl::string_view SmallNumber(uint64_t number) {
  static constexpr char kDigits[48 + 64] =
      "000102030405060708091011121314151617181920212223";
  const size_t size = number < 10 ? 1 : 2;
  return {&kDigits[2 * number + 2 - size], size};
}

}  // namespace

std::string TimePartName(absl::string_view column, TimePart part) {
  constexpr std::array<absl::string_view, 3> kEndings = {".hour", ".weekday",
                                                         ".day"};
  return absl::StrCat(column, kEndings[static_cast<size_t>(part)]);
}

inline const ZoneClock::Day& ZoneClock::DayOf(int64_t seconds) {
  const int64_t number = FloorDivide(seconds, kSecondsPerDay);
  Day& day = days_[static_cast<uint64_t>(number) % days_.size()];
  if (day.number != number) [[unlikely]] {
    const auto offset = [&](int64_t at) {
      return zone_.At(absl::FromUnixSeconds(at * kSecondsPerDay)).offset;
    };
    day = {number, offset(number - 1)};
    if (day.offset != offset(number + 2)) day.offset.reset();
  }
  return day;
}

Moment ZoneClock::Place(WrittenTime time) {
  if (time.kind == WrittenTime::Kind::kInstant)
    return Moment::At(time.micros, false);
  const int64_t seconds = FloorDivide(time.micros, kMicrosPerSecond);
  const std::optional<int>& steady = DayOf(seconds).offset;
  const int64_t offset =
      steady ? *steady
             : seconds - absl::ToUnixSeconds(
                             zone_.At(absl::CivilSecond() + seconds).pre);
  return Moment::At(time.micros - offset * kMicrosPerSecond,
                    time.kind == WrittenTime::Kind::kDate);
}

inline int64_t ZoneClock::ClockSeconds(Moment moment) {
  const int64_t seconds = FloorDivide(moment.micros(), kMicrosPerSecond);
  const std::optional<int>& steady = DayOf(seconds).offset;
  return seconds +
         (steady ? *steady : zone_.At(absl::FromUnixSeconds(seconds)).offset);
}

ZoneClock::Parts ZoneClock::PartsOf(Moment moment) {
  if (!moment.known())
    return {SmallNumber(0).substr(0, 0), SmallNumber(0).substr(0, 0)};
  // From a Monday long before any moment, so that nothing is negative.
  constexpr int64_t kFirstMonday = (4 - int64_t{7} * 10000000) * kSecondsPerDay;
  const auto hours =
      static_cast<uint64_t>(ClockSeconds(moment) - kFirstMonday) / 3600;
  return {SmallNumber(hours % 24).substr(0, moment.date_only() ? 0 : 2),
          SmallNumber(hours / 24 % 7 + 1)};
}

std::string ZoneClock::Text(Moment moment, TimePart part) {
  if (part == TimePart::kDay && moment.known()) {
    return absl::FormatCivilTime(
        absl::CivilDay() + FloorDivide(ClockSeconds(moment), kSecondsPerDay));
  }
  const Parts parts = PartsOf(moment);
  return std::string(part == TimePart::kHour ? parts.hour : parts.weekday);
}

}  // namespace ftrl
