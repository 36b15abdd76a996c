// Numbers, labels and missing values, as users write them. All text is trimmed.

#ifndef FTRL_IO_NUMBERS_H_
#define FTRL_IO_NUMBERS_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace ftrl {

// A decimal number that fills `text`. It may be infinite or NaN.
std::optional<double> ParseNumber(absl::string_view text);

// A number within kMaxValue; a weight is not negative either.
std::optional<float> ParseValue(absl::string_view text);
std::optional<float> ParseWeight(absl::string_view text);

// 1 for `1`, `+1`, `1.0`, `true` or `yes`; 0 for `0`, `-1`, `false` or `no`.
std::optional<float> ParseLabel(absl::string_view text);

// Empty, or a usual spelling of "no value" such as `NA`, `NaN` or `null`.
bool IsMissing(absl::string_view text);

// The causes to report when the functions above refuse `text`.
std::string WhyNotValue(absl::string_view text);
std::string WhyNotWeight(absl::string_view text);
std::string WhyNotLabel(absl::string_view text);

}  // namespace ftrl

#endif  // FTRL_IO_NUMBERS_H_
