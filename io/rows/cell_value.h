// CellValue is one cell of a table, or one item of a list, in the type that its
// source gave it. Every front end passes cells to CellReader in this form.

#ifndef FTRL_IO_ROWS_CELL_VALUE_H_
#define FTRL_IO_ROWS_CELL_VALUE_H_

#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "absl/strings/string_view.h"

namespace ftrl {

// A CellValue does not own its text, and is cheap to copy.
class CellValue {
 public:
  // A buffer that is large enough for the text of any number.
  using Digits = std::array<char, 32>;

  // Constructs a missing value.
  CellValue() = default;
  // Wraps text. A numeric column reads it with the file's decimal mark.
  // NOLINTNEXTLINE(google-explicit-constructor): most cells are text.
  CellValue(absl::string_view text) : text_(text) {}

  // Wraps the text of a typed value, such as a JSON number or an Arrow decimal.
  // Its decimal mark is always a point.
  static CellValue Literal(absl::string_view text) {
    return {Type::kLiteral, text, 0};
  }

  // Wraps a number or a boolean. NaN becomes a missing value.
  template <typename Number>
  static CellValue Of(Number number) {
    if constexpr (std::is_same_v<Number, bool>) {
      return {Type::kBoolean, number ? "true" : "false", number ? 1.0 : 0.0};
    } else if constexpr (std::is_floating_point_v<Number>) {
      if (std::isnan(number)) return {};
      return {sizeof(Number) == sizeof(float) ? Type::kFloat : Type::kDouble,
              {},
              number};
    } else {
      CellValue value(
          std::is_signed_v<Number> ? Type::kSigned : Type::kUnsigned, {},
          static_cast<double>(number));
      value.integer_ = static_cast<uint64_t>(+number);
      return value;
    }
  }

  bool is_missing() const { return !has_number() && text_.empty(); }
  bool is_plain_text() const { return type_ == Type::kText; }
  bool has_number() const { return type_ >= Type::kBoolean; }
  // Requires has_number().
  double number() const { return number_; }

  // Returns the cell as a CSV file would hold it. A number is written to
  // `digits`, in the fewest digits that read back as the same value of its
  // type. For the last argument, see Schema::float32_exponents.
  absl::string_view Text(Digits& digits, bool float32_exponents = false) const {
    return type_ <= Type::kBoolean ? text_
                                   : FormatNumber(digits, float32_exponents);
  }

 private:
  enum class Type : uint8_t {
    kText,
    kLiteral,
    kBoolean,
    kSigned,
    kUnsigned,
    kFloat,
    kDouble
  };

  CellValue(Type type, absl::string_view text, double number)
      : type_(type), text_(text), number_(number) {}

  absl::string_view FormatNumber(Digits& digits, bool float32_exponents) const;

  Type type_ = Type::kText;
  absl::string_view text_;
  double number_ = 0;
  uint64_t integer_ = 0;  // A double cannot hold every 64-bit integer.
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_CELL_VALUE_H_
