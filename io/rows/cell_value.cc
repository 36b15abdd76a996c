#include "io/rows/cell_value.h"

#include <charconv>

namespace ftrl {

absl::string_view CellValue::FormatNumber(Digits& digits,
                                          bool float32_exponents) const {
  const auto write = [&](auto... arguments) {
    const char* const end =
        std::to_chars(digits.begin(), digits.end(), arguments...).ptr;
    return absl::string_view(digits.data(), end - digits.data());
  };
  if (type_ == Type::kSigned) return write(static_cast<int64_t>(integer_));
  if (type_ == Type::kUnsigned) return write(integer_);

  const bool is_float = type_ == Type::kFloat;
  const double magnitude = std::abs(number_);
  // Python writes an exponent in the same cases.
  const bool fixed = magnitude == 0 ||
                     (magnitude >= 1e-4 &&
                      magnitude < (is_float && float32_exponents ? 1e6 : 1e16));
  // Whole numbers are common as categories, and are faster to format as
  // integers.
  if (fixed && magnitude >= 1 && number_ == std::floor(number_))
    return write(static_cast<int64_t>(number_));
  const auto format =
      fixed ? std::chars_format::fixed : std::chars_format::scientific;
  return is_float ? write(static_cast<float>(number_), format)
                  : write(number_, format);
}

}  // namespace ftrl
