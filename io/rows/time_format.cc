#include "io/rows/time_format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/rows/numbers.h"

namespace ftrl {
namespace {

using TimeKind = WrittenTime::Kind;

// The field codes of a fixed-width template, which also index CivilFields.
enum : uint8_t {
  kYear,
  kShortYear,
  kMonth,
  kDay,
  kHour,
  kMinute,
  kSecond,
  kFieldCount
};
using CivilFields = std::array<uint32_t, kFieldCount>;

// Returns the value of two digits, or a number above every field's range if
// either character is not a digit.
uint32_t TwoDigits(const char* text) {
  const uint32_t tens = static_cast<uint8_t>(text[0] - '0');
  const uint32_t ones = static_cast<uint8_t>(text[1] - '0');
  return (tens > 9) | (ones > 9) ? 100000 : 10 * tens + ones;
}

[[gnu::always_inline]] inline std::optional<WrittenTime> FromFields(
    const CivilFields& at, TimeKind kind) {
  static constexpr std::array<uint32_t, 13> kDaysBefore = {
      0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  const uint32_t year = at[kYear];
  const uint32_t month = at[kMonth];
  if (year - 1 >= 9999 || month - 1 >= 12 || at[kHour] > 23 ||
      at[kMinute] > 59 || at[kSecond] > 60)
    return std::nullopt;
  const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  if (at[kDay] - 1 >=
      kDaysBefore[month] - kDaysBefore[month - 1] + (leap && month == 2))
    return std::nullopt;
  constexpr int64_t kDaysTo1970 = 719162;
  const uint32_t past = year - 1;
  const uint32_t days = 365 * past + past / 4 - past / 100 + past / 400 +
                        kDaysBefore[month - 1] + (leap && month > 2) +
                        at[kDay] - 1;
  const uint32_t seconds = at[kHour] * 3600 + at[kMinute] * 60 + at[kSecond];
  return WrittenTime{
      ((days - kDaysTo1970) * kSecondsPerDay + seconds) * kMicrosPerSecond,
      kind};
}

// Consumes a decimal fraction from the start of `text`, and returns it in
// millionths. Returns 0 if there is none.
[[gnu::always_inline]] inline int64_t TakeFraction(absl::string_view& text) {
  if (text.size() < 2 || (text[0] != '.' && text[0] != ',') ||
      !IsDigit(text[1]))
    return 0;
  text.remove_prefix(1);
  static constexpr std::array<int64_t, 7> kScales = {100000, 10000, 1000, 100,
                                                     10,     1,     0};
  int64_t millionths = 0;
  size_t at = 0;
  for (; at < text.size() && IsDigit(text[at]); ++at)
    millionths += kScales[std::min<size_t>(at, 6)] * (text[at] - '0');
  text.remove_prefix(at);
  return millionths;
}

// Parses a UTC offset, and returns it in seconds east of UTC.
std::optional<int64_t> ParseOffset(absl::string_view text) {
  absl::ConsumePrefix(&text, " ");
  if (text == "Z" || text == "z" || text == "UTC") return 0;
  const bool has_minutes =
      text.size() == 5 || (text.size() == 6 && text[3] == ':');
  if ((text.size() != 3 && !has_minutes) || (text[0] != '+' && text[0] != '-'))
    return std::nullopt;
  const int64_t hours = TwoDigits(&text[1]);
  const int64_t minutes = has_minutes ? TwoDigits(&text[text.size() - 2]) : 0;
  if (hours > 23 || minutes > 59) return std::nullopt;
  return (text[0] == '-' ? -60 : 60) * (60 * hours + minutes);
}

// Parses `2024-03-14` or `2024-03-14 09:30`.
std::optional<WrittenTime> ParseIsoStart(absl::string_view text) {
  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  CivilFields at = {100 * TwoDigits(text.data()) + TwoDigits(&text[2]), 0,
                    TwoDigits(&text[5]), TwoDigits(&text[8])};
  if (text.size() == 10) return FromFields(at, TimeKind::kDate);
  if (text.size() < 16 ||
      (text[10] != ' ' && text[10] != 'T' && text[10] != 't') ||
      text[13] != ':')
    return std::nullopt;
  at[kHour] = TwoDigits(&text[11]);
  at[kMinute] = TwoDigits(&text[14]);
  return FromFields(at, TimeKind::kWallClock);
}

[[gnu::always_inline]] inline std::optional<WrittenTime> ParseIso(
    absl::string_view text, LastMinute& last) {
  constexpr size_t kSize = sizeof(last.text);
  if (text.size() < kSize) return ParseIsoStart(text);
  if (!last.micros || std::memcmp(text.data(), last.text.data(), kSize) != 0) {
    const std::optional<WrittenTime> minute =
        ParseIsoStart(text.substr(0, kSize));
    if (!minute) return std::nullopt;
    std::memcpy(last.text.data(), text.data(), kSize);
    last.micros = minute->micros;
  }
  int64_t micros = *last.micros;
  text.remove_prefix(kSize);
  if (text.size() >= 3 && text[0] == ':') {
    const uint32_t second = TwoDigits(&text[1]);
    if (second > 60) return std::nullopt;
    text.remove_prefix(3);
    micros += second * kMicrosPerSecond + TakeFraction(text);
  }
  if (text.empty()) return WrittenTime{micros, TimeKind::kWallClock};
  const std::optional<int64_t> offset = text == "Z" ? 0 : ParseOffset(text);
  if (!offset) return std::nullopt;
  return WrittenTime{micros - *offset * kMicrosPerSecond, TimeKind::kInstant};
}

// Returns the value of TimeFormat::fixed_width_ for `pattern`.
std::string FixedWidthTemplate(absl::string_view pattern) {
  std::string result;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%') {
      result += pattern[i];
      continue;
    }
    const size_t code = ++i < pattern.size()
                            ? absl::string_view("YymdHMS").find(pattern[i])
                            : std::string::npos;
    if (code == std::string::npos ||
        absl::StrContains(result, static_cast<char>(code)))
      return "";
    result.append(code == kYear ? 4 : 2, static_cast<char>(code));
  }
  return result;
}

// Returns the letters of a pattern's directives.
std::string DirectivesOf(absl::string_view pattern) {
  std::string letters;
  for (size_t at = pattern.find('%'); at < pattern.size();
       at = pattern.find('%', at + 1)) {
    at = pattern.find_first_not_of("EO*:0123456789", at + 1);
    if (at >= pattern.size()) break;
    letters += pattern[at];
  }
  return letters;
}

}  // namespace

std::optional<WrittenTime> ParseIsoTime(absl::string_view text) {
  LastMinute none;
  return ParseIso(text, none);
}

std::optional<WrittenTime> ParseUnixTime(absl::string_view text,
                                         int64_t micros_per_unit) {
  const bool negative = absl::ConsumePrefix(&text, "-");
  uint64_t count = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), count);
  text.remove_prefix(end - text.data());
  const int64_t fraction = TakeFraction(text);
  WrittenTime time;
  if (error != std::errc() || !text.empty() ||
      __builtin_mul_overflow(count, micros_per_unit, &time.micros) ||
      !time.in_range())
    return std::nullopt;
  time.micros += fraction * micros_per_unit / kMicrosPerSecond;
  if (negative) time.micros = -time.micros;
  // A time that is really in a larger unit would fall in the first weeks of
  // 1970.
  const bool in_larger_unit =
      micros_per_unit < kMicrosPerSecond && count > 100000000 && !negative &&
      time.micros < 100 * kSecondsPerDay * kMicrosPerSecond;
  return time.in_range() && !in_larger_unit ? std::optional(time)
                                            : std::nullopt;
}

absl::StatusOr<TimeFormat> TimeFormat::Named(const std::string& name) {
  if (name == "day-first") return TimeFormat(DateOrder::kDayFirst);
  if (name == "month-first") return TimeFormat(DateOrder::kMonthFirst);
  TimeFormat format;
  format.name_ = name;
  format.micros_per_unit_ = name == "unix"      ? kMicrosPerSecond
                            : name == "unix-ms" ? 1000
                                                : name == "unix-us";
  if (name == "iso" || format.micros_per_unit_ > 0) return format;
  const std::string letters = DirectivesOf(name);
  const auto has = [&](const char* any) {
    return letters.find_first_of(any) != std::string::npos;
  };
  // Abseil ignores a zone name (%Z) and a day of the year (%j).
  if (!(has("FDs") || (has("Yy") && has("mbBh") && has("de"))) || has("Zj") ||
      (has("Il") && !has("p")) || Printable(name) != name) {
    return UsageError(
        "--time-format must be iso, unix, unix-ms, unix-us, day-first, "
        "month-first, or a pattern with a year, a month and a day and no %Z or "
        "%j, such as '%d/%m/%Y %H:%M'. A pattern with %I also needs %p");
  }
  const bool says_utc = absl::EndsWith(name, "Z") ||
                        absl::StrContains(name, "UTC") ||
                        absl::StrContains(name, "GMT");
  const bool has_hour = has("HIklRTr");
  format.kind_ = has("zs") || (says_utc && has_hour) ? TimeKind::kInstant
                 : has_hour                          ? TimeKind::kWallClock
                                                     : TimeKind::kDate;
  format.fixed_width_ = FixedWidthTemplate(name);
  // Abseil's own %Y takes every digit that follows, and it has no %f.
  format.pattern_ = absl::StrReplaceAll(name, {{"%%", "%%"},
                                               {"%Y", "%E4Y"},
                                               {"%F", "%E4Y-%m-%d"},
                                               {"%f", "%E*f"},
                                               {"%z", "%Ez"}});
  return format;
}

std::optional<WrittenTime> TimeFormat::Parse(absl::string_view text) const {
  LastMinute none;
  return Parse(text, none);
}

std::optional<WrittenTime> TimeFormat::Parse(absl::string_view text,
                                             LastMinute& last) const {
  if (micros_per_unit_ > 0) return ParseUnixTime(text, micros_per_unit_);
  if (pattern_.empty()) {
    const std::optional<WrittenTime> iso = ParseIso(text, last);
    return iso || !name_.empty() ? iso : ParseCommonTime(text, order_);
  }
  const std::optional<WrittenTime> time = ParseFixedWidth(text);
  return time ? time : ParseByPattern(text);
}

std::optional<WrittenTime> TimeFormat::ParseFixedWidth(
    absl::string_view text) const {
  if (text.size() != fixed_width_.size()) return std::nullopt;
  CivilFields at = {};
  bool short_year = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto code = static_cast<uint8_t>(fixed_width_[i]);
    if (code < kFieldCount) {
      const uint32_t digits = TwoDigits(&text[i++]);
      if (digits > 99) return std::nullopt;
      at[code] = 100 * at[code] + digits;
      short_year |= code == kShortYear;
    } else if (text[i] != fixed_width_[i]) {
      return std::nullopt;
    }
  }
  if (short_year)
    at[kYear] = at[kShortYear] + (at[kShortYear] < 69 ? 2000 : 1900);
  return FromFields(at, kind_);
}

std::optional<WrittenTime> TimeFormat::ParseByPattern(
    absl::string_view text) const {
  // Numbers without separators are unambiguous only at their full width.
  if (!fixed_width_.empty() &&
      std::all_of(fixed_width_.begin(), fixed_width_.end(),
                  [](uint8_t code) { return code < kFieldCount; }))
    return std::nullopt;
  absl::Time parsed;
  if (!absl::ParseTime(pattern_, text, &parsed, nullptr)) return std::nullopt;
  const WrittenTime time = {absl::ToUnixMicros(parsed), kind_};
  return time.in_range() ? std::optional(time) : std::nullopt;
}

std::string TimeFormat::WhyNot(absl::string_view text) const {
  if (name_.empty() && OrderShownBy(text))
    return absl::StrCat(
        Quoted(text),
        order_ == DateOrder::kUnknown
            ? " does not show whether its day or its month comes first"
            : " does not have its day and month in the same order as the other "
              "dates",
        ". Give --time-format day-first or month-first");
  if (!name_.empty() && name_ != "iso") {
    return absl::StrCat(
        Quoted(text), " does not match --time-format ", Quoted(name_),
        micros_per_unit_ > 0 && ParseNumber(text)
            ? ". Check the unit, which may be unix, unix-ms or unix-us"
            : "");
  }
  return absl::StrCat(
      Quoted(text),
      " is not a time such as 2024-03-14 09:30:00. Give --time-format ",
      ParseNumber(text)
          ? "unix, unix-ms, unix-us, or a pattern such as %y%m%d%H"
          : "with a pattern such as '%d/%m/%Y %H:%M'");
}

}  // namespace ftrl
