// Helpers for text that comes from users: normalizing names, comparing strings,
// and formatting text and numbers for messages.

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

// Returns `text` as a column name: trimmed, with ASCII letters in lower case.
std::string ColumnName(absl::string_view text);
// Returns "parent.key", the column name of a key inside the object, struct or
// map column `parent`.
std::string NestedName(absl::string_view parent, absl::string_view key);

// Returns whether `text` is valid UTF-8 and contains no NUL.
bool IsUtf8Text(absl::string_view text);

// Decodes escapes such as `%2F`, and leaves malformed ones as they are.
std::string PercentDecoded(absl::string_view text);

// Compares strings with runs of digits ordered by value, so that `day_2` comes
// before `day_10`.
bool NaturalLess(absl::string_view a, absl::string_view b);

// Escapes control characters and invalid UTF-8, so that `text` is safe to print
// on a terminal.
std::string Printable(absl::string_view text);

// Truncates `text` to at most `max_bytes` without splitting a UTF-8 character.
absl::string_view FirstCharacters(absl::string_view text, size_t max_bytes);

// Like Printable, but truncates text longer than `max_bytes` and adds "...".
std::string Shortened(absl::string_view text, size_t max_bytes = 200);

// Returns a short, printable form of `text` in single quotes, for a message.
std::string Quoted(absl::string_view text);

// Returns " (did you mean 'x'?)" for the closest of `choices`, or "" if none is
// close.
std::string DidYouMean(absl::string_view text,
                       const std::vector<std::string>& choices);

// Formats items as "a, b, c", omitting the middle of a long list.
std::string ShortList(const std::vector<std::string>& items);
std::string ShortList(size_t count,
                      absl::FunctionRef<std::string(size_t)> item);

// Joins `words` into a shell command line, quoting those that need it.
std::string ShellWords(const std::vector<std::string>& words);

// Converts "max_weight" to "max-weight", and "DUAL_AVERAGING" to
// "dual-averaging".
std::string AsFlagWord(absl::string_view name);

// Appends the shortest text that parses back to the same float.
void AppendFloat(float number, std::string& out);

// Formats a number as in "1,234,567".
std::string WithCommas(uint64_t number);

// Formats a count as in "1 row" or "2,000 rows".
std::string Counted(uint64_t count, absl::string_view noun);

// Formats a size as in "12.5 MiB".
std::string ByteSize(uint64_t bytes);

// Returns `text` as a quoted and escaped JSON string. Text that is not UTF-8 is
// first written with C escapes, such as \xe9.
std::string JsonString(absl::string_view text);

}  // namespace ftrl

#endif  // FTRL_IO_BASE_TEXT_H_
