// Small helpers for users' text: trimming, matching and showing it.

#ifndef FTRL_IO_BASE_TEXT_H_
#define FTRL_IO_BASE_TEXT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"

namespace ftrl {

inline constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsPadding(char c) { return c == ' ' || c == '\t' || c == '\r'; }

inline absl::string_view Trim(absl::string_view text) {
  while (!text.empty() && IsPadding(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsPadding(text.back())) text.remove_suffix(1);
  return text;
}

// Trimmed and ASCII-lower-cased.
std::string ColumnName(absl::string_view text);
// Of a key within the object, struct or map that is the column `parent`.
std::string NestedName(absl::string_view parent, absl::string_view key);

// Whether `text` is well-formed UTF-8 without a NUL.
bool IsUtf8Text(absl::string_view text);

// With each `%2F` as the byte that it stands for.
std::string PercentDecoded(absl::string_view text);

// Orders runs of digits by their value, so `day_2` comes before `day_10`.
bool NaturalLess(absl::string_view a, absl::string_view b);

// `text` with control characters escaped, so that it cannot drive a terminal.
std::string Printable(absl::string_view text);

// The whole characters within the first `max_bytes` of `text`.
absl::string_view FirstCharacters(absl::string_view text, size_t max_bytes);

// Printable, and cut short with "..." so that it cannot flood one either.
std::string Shortened(absl::string_view text, size_t max_bytes = 200);

// Shortened further and in quotes, for a message.
std::string Quoted(absl::string_view text);

// " (did you mean 'x'?)" for the closest of `choices`, or "" if none is close.
std::string DidYouMean(absl::string_view text,
                       const std::vector<std::string>& choices);

// "a, b, c", with the middle of a long list left out.
std::string ShortList(const std::vector<std::string>& items);
std::string ShortList(size_t count,
                      absl::FunctionRef<std::string(size_t)> item);

// The words as a shell takes them, in quotes where they need any.
std::string ShellWords(const std::vector<std::string>& words);

// "max_weight" as "max-weight", and "DUAL_AVERAGING" as "dual-averaging".
std::string AsFlagWord(absl::string_view name);

// With the fewest digits that read back as the same float.
void AppendFloat(float number, std::string& out);

// "1,234,567".
std::string WithCommas(uint64_t number);

// "1 row", "2,000 rows".
std::string Counted(uint64_t count, absl::string_view noun);

// "12.5 MiB".
std::string ByteSize(uint64_t bytes);

}  // namespace ftrl

#endif  // FTRL_IO_BASE_TEXT_H_
