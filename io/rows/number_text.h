// The text that a number stands for, where its source gives it in binary.

#ifndef FTRL_IO_ROWS_NUMBER_TEXT_H_
#define FTRL_IO_ROWS_NUMBER_TEXT_H_

#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace ftrl {

inline constexpr size_t kLongestNumber = 32;

// Returns the end of what it has written, which is nothing for NaN.
template <typename Number>
char* WriteNumber(Number number, char* begin, char* end) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (std::isnan(number)) return begin;
    // Python writes an exponent in the same cases.
    const double size = std::abs(number);
    const bool fixed = size == 0 || (size >= 1e-4 && size < 1e16);
    if (size >= 1 && size < 1e7 && number == std::floor(number))
      return std::to_chars(begin, end, static_cast<int32_t>(number)).ptr;
    return std::to_chars(
               begin, end, number,
               fixed ? std::chars_format::fixed : std::chars_format::scientific)
        .ptr;
  } else {
    return std::to_chars(begin, end, number).ptr;
  }
}

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_NUMBER_TEXT_H_
