// Parses numbers, labels and missing values as users write them. All text
// passed to this file's functions must already be trimmed.

#ifndef FTRL_IO_ROWS_NUMBERS_H_
#define FTRL_IO_ROWS_NUMBERS_H_

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/string_view.h"
#include "io/base/text.h"
#include "io/input.pb.h"

namespace ftrl {

// Parses all of `text` as a decimal number. The result may be infinite or NaN.
std::optional<double> ParseNumber(absl::string_view text);

namespace internal {
// These return NaN for invalid text. An optional would be returned through
// memory, and stall even the paths that make no call.
float ParseLongValue(absl::string_view text);
float ParseLongLabel(absl::string_view text);

inline std::optional<float> UnlessNan(float number) {
  if (std::isnan(number)) return std::nullopt;
  return number;
}
}  // namespace internal

// Parses a number whose magnitude is at most kMaxValue.
inline std::optional<float> ParseValue(absl::string_view text) {
  return internal::UnlessNan(text.size() == 1 && IsDigit(text[0])
                                 ? static_cast<float>(text[0] - '0')
                                 : internal::ParseLongValue(text));
}
// Like ParseValue, but also rejects negative numbers.
std::optional<float> ParseWeight(absl::string_view text);
// Parses a whole number from 0 to kMaxValue.
std::optional<double> ParseCount(absl::string_view text);
// Returns true for text like `12.000`, which in many countries means twelve
// thousand.
bool MayMarkThousands(absl::string_view text);

// Returns 1 for `1`, `+1`, `1.0`, `true`, `t` or `yes`; 0 for `0`, `-1`,
// `false`, `f` or `no`; and NaN for text that is not a label.
inline float LabelOrNan(absl::string_view text) {
  if (text.size() == 1 && (text[0] | 1) == '1')
    return static_cast<float>(text[0] - '0');
  return text == "-1" ? 0 : internal::ParseLongLabel(text);
}
inline std::optional<float> ParseLabel(absl::string_view text) {
  return internal::UnlessNan(LabelOrNan(text));
}

// How databases write a null. Unlike the words of IsMissing, they are missing
// in a column of any role, but only if the dialect lists both.
inline constexpr std::array<absl::string_view, 2> kNullWords = {"\\N", "NULL"};
inline bool IsNullWord(absl::string_view text) {
  return text == kNullWords[0] || text == kNullWords[1];
}
// Returns true if the missing values of `dialect` include both kNullWords.
bool HasNullWords(const Dialect& dialect);

// Returns true if `text` is empty or a common spelling of a missing number,
// such as `NA`, `NaN`, `null`, or a spreadsheet's `#DIV/0!`.
bool IsMissing(absl::string_view text);

// These return the error message for text that the matching parser rejected.
std::string WhyNotValue(absl::string_view text);
std::string WhyNotWeight(absl::string_view text);
std::string WhyNotCount(absl::string_view text);
std::string WhyNotLabel(absl::string_view text);

enum class DecimalMark : uint8_t { kUnknown, kPoint, kComma };

// Returns the decimal mark that a number shows. `12,5` and `1.204,5` show a
// comma, and `12.5` and `1,204,000` a point. `1,204` shows a point only if it
// `is_count`, since it cannot then be a fraction.
DecimalMark MarkShownBy(absl::string_view text, bool is_count = false);
// Returns true if `text` has a point or a comma, and is a number under some
// choice of --decimal and --thousands.
bool IsNumberWithMarks(absl::string_view text);

// How a file writes numbers and missing values.
class CellSpelling {
 public:
  CellSpelling() = default;
  // `shown` is the mark that the file's first rows show. It counts only if the
  // dialect states no marks.
  explicit CellSpelling(const Dialect& dialect,
                        DecimalMark shown = DecimalMark::kUnknown);

  // Most dialects list the kNullWords, so readers test for those in their fast
  // paths. has_missing() is true only if the dialect lists other words.
  bool has_null_words() const { return has_null_words_; }
  bool has_missing() const { return !missing_.empty(); }
  // Returns true if the dialect lists `text` as a missing value.
  bool IsMissing(absl::string_view text) const {
    return (has_null_words_ && IsNullWord(text)) ||
           absl::c_linear_search(missing_, text);
  }

  // Returns true if the decimal mark is known, from a flag or from the rows.
  bool knows_mark() const { return knows_mark_; }
  // Returns true if even a number that ParseNumber accepts must be normalized.
  bool respells_numbers() const { return decimal_ != '.' || thousands_ != 0; }

  // Copies `text` to `out` in the form that ParseNumber accepts, and returns
  // the new size, which is never larger. It removes thousands separators and a
  // currency sign, and reads `(5)` and `5-` as negative. Text that is not such
  // a number is copied as it is. Returns nullopt if a stated separator is
  // misplaced; WhyNot then gives the error message.
  std::optional<size_t> Normalize(absl::string_view text, char* out) const;
  std::string WhyNot(absl::string_view text) const;

 private:
  std::vector<std::string> missing_;
  bool has_null_words_ = false;
  char decimal_ = '.';
  char thousands_ = 0;
  bool knows_mark_ = false;
};

}  // namespace ftrl

#endif  // FTRL_IO_ROWS_NUMBERS_H_
