// Reads the usual spellings of a feature's value, eight digits at a time. Where
// every feature has one, a general parser takes half of a run.

#ifndef FTRL_IO_TOKENS_QUICK_VALUE_H_
#define FTRL_IO_TOKENS_QUICK_VALUE_H_

#include <array>
#include <bit>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "io/base/bytes.h"
#include "io/base/limits.h"
#include "io/base/text.h"

namespace ftrl {
namespace internal {

// Appends the digits at `at` to `number`, which may wrap, and steps past them.
[[gnu::always_inline]] inline void TakeDigits(const char*& at,
                                              uint64_t& number) {
  static constexpr std::array<uint32_t, 9> kScales = {
      1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
  constexpr uint64_t kOnes = 0x0101010101010101;
  do {
    uint64_t word = LoadBytes<uint64_t>(at) ^ kOnes * '0';
    const uint64_t others = ((word + kOnes * 0x76) | word) & kOnes << 7;
    const int count = std::countr_zero(others) / 8;
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = word * (10 << 8 | 1) >> 8 & 0x00FF00FF00FF00FF;
    word = word * (100 << 16 | 1) >> 16 & 0x0000FFFF0000FFFF;
    number =
        number * kScales[count] + (word * (uint64_t{10000} << 32 | 1) >> 32);
    at += count;
  } while (IsDigit(*at));
}

}  // namespace internal

// What ParseValue gives, or 0 for a text that is left to it. `text` lies in a
// Buffer, and no part of a number follows it.
[[gnu::always_inline]] inline float QuickValue(absl::string_view text) {
  constexpr int kMostDigits = 18;
  static constexpr std::array kTenths = {
      1e0,   1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,  1e-7,
      1e-8,  1e-9,  1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15,
      1e-16, 1e-17, 1e-18, 1e-19, 1e-20, 1e-21, 1e-22, 1e-23,
      1e-24, 1e-25, 1e-26, 1e-27, 1e-28, 1e-29, 1e-30};
  const bool negative = *text.data() == '-';
  const char* const first = text.data() + negative;
  if (!IsDigit(*first)) return 0;
  const char* at = first + 1;
  uint64_t number = *first - '0';
  if (IsDigit(*at)) internal::TakeDigits(at, number);
  int64_t digits = at - first - (*first == '0');
  uint64_t places = 0;
  if (*at == '.') {
    const char* const fraction = ++at;
    internal::TakeDigits(at, number);
    places = at - fraction;
    digits += at - fraction;
  }
  if ((*at | 0x20) == 'e' && (at[1] == '-' || at[1] == '+') && IsDigit(at[2]) &&
      IsDigit(at[3])) {
    const int power = 10 * (at[2] - '0') + (at[3] - '0');
    places += at[1] == '-' ? power : -power;
    at += 4;
  }
  if (at != text.data() + text.size() || digits > kMostDigits ||
      places >= kTenths.size())
    return 0;

  // This is within three steps of the nearest double. So the two round to the
  // same float, unless they lie that close to the middle between two floats.
  const double near =
      static_cast<double>(static_cast<int64_t>(number)) * kTenths[places];
  constexpr uint64_t kMiddle = uint64_t{1} << 28;
  if ((std::bit_cast<uint64_t>(near) + kMiddle + 8) % (2 * kMiddle) <= 16)
    return 0;
  const auto size = static_cast<float>(near);
  if (size > kMaxValue) return 0;
  return std::bit_cast<float>(std::bit_cast<uint32_t>(size) |
                              static_cast<uint32_t>(negative) << 31);
}

}  // namespace ftrl

#endif  // FTRL_IO_TOKENS_QUICK_VALUE_H_
