#include "io/rows/feature_hash.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "io/base/text.h"

namespace ftrl {

absl::string_view internal::RewriteCategory(absl::string_view text) {
  for (const absl::string_view word : {"true", "false"}) {
    if (absl::EqualsIgnoreCase(text, word)) return word;
  }
  const size_t point = text.find_last_not_of('0');
  if (point >= text.size() - 1 || text[point] != '.') return text;
  const absl::string_view whole = text.substr(0, point);
  const absl::string_view digits = absl::StripPrefix(whole, "-");
  const bool is_integer =
      !digits.empty() && std::all_of(digits.begin(), digits.end(), IsDigit);
  return is_integer ? whole : text;
}

std::string BucketName(double number) {
  const double size = std::abs(number);
  if (size == 0 || size == 1 || size == 2) {
    return absl::StrCat(static_cast<int>(number));
  }
  return absl::StrCat(number < 0 ? "-2^" : "2^", std::ilogb(size));
}

}  // namespace ftrl
