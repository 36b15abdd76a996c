// Numbers, labels and missing values, as users write them. All text is trimmed.

#ifndef FTRL_IO_ROWS_NUMBERS_H_
#define FTRL_IO_ROWS_NUMBERS_H_

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/string_view.h"
#include "io/base/text.h"
#include "io/input.pb.h"

namespace ftrl {

// A decimal number that fills `text`. It may be infinite or NaN.
std::optional<double> ParseNumber(absl::string_view text);

namespace internal {
// These give NaN for a refusal. An optional would come back through memory, and
// stall even the paths that make no call.
float ParseLongValue(absl::string_view text);
float ParseLongLabel(absl::string_view text);

inline std::optional<float> UnlessNan(float number) {
  if (std::isnan(number)) return std::nullopt;
  return number;
}
}  // namespace internal

// A number within kMaxValue; a weight is not negative either.
inline std::optional<float> ParseValue(absl::string_view text) {
  return internal::UnlessNan(text.size() == 1 && IsDigit(text[0])
                                 ? static_cast<float>(text[0] - '0')
                                 : internal::ParseLongValue(text));
}
std::optional<float> ParseWeight(absl::string_view text);
// A whole number from 0 to kMaxValue.
std::optional<double> ParseCount(absl::string_view text);
// Whether it is as `12.000` is, which in much of the world is twelve thousand.
bool MayMarkThousands(absl::string_view text);

// 1 for `1`, `+1`, `1.0`, `true`, `t` or `yes`; 0 for `0`, `-1`, `false`, `f`
// or `no`.
inline float LabelOrNan(absl::string_view text) {
  if (text.size() == 1 && (text[0] | 1) == '1')
    return static_cast<float>(text[0] - '0');
  return text == "-1" ? 0 : internal::ParseLongLabel(text);
}
inline std::optional<float> ParseLabel(absl::string_view text) {
  return internal::UnlessNan(LabelOrNan(text));
}

// Empty, or a usual spelling of "no value" such as `NA`, `NaN` or `null`.
bool IsMissing(absl::string_view text);

// The causes to report when the functions above refuse `text`.
std::string WhyNotValue(absl::string_view text);
std::string WhyNotWeight(absl::string_view text);
std::string WhyNotCount(absl::string_view text);
std::string WhyNotLabel(absl::string_view text);

// How a file spells numbers and missing values, where flags say so.

// All text is trimmed.
class CellSpelling {
 public:
  CellSpelling() = default;
  explicit CellSpelling(const Dialect& dialect);

  bool has_missing() const { return !missing_.empty(); }
  bool IsMissing(absl::string_view text) const {
    return absl::c_linear_search(missing_, text);
  }

  // Whether the user has said what a point means.
  bool is_stated() const { return is_stated_; }
  bool respells_numbers() const { return decimal_ != '.' || thousands_ != 0; }
  // Writes `text` at `out`, with a decimal point and no thousands marks, and
  // returns its size, which is no larger. Unset if a mark is out of place.
  std::optional<size_t> Respell(absl::string_view text, char* out) const;
  std::string WhyNot(absl::string_view text) const;

 private:
  std::vector<std::string> missing_;
  char decimal_ = '.';
  char thousands_ = 0;
  bool is_stated_ = false;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_NUMBERS_H_
