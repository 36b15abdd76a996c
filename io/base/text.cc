#include "io/base/text.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace ftrl {
namespace {

constexpr size_t kMaxShownBytes = 48;

bool IsContinuation(char c) { return (c & 0xC0) == 0x80; }

size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    size_t diagonal = costs[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const bool same =
          absl::ascii_tolower(letter) == absl::ascii_tolower(b[j]);
      const size_t best =
          std::min({diagonal + (same ? 0 : 1), costs[j] + 1, costs[j + 1] + 1});
      diagonal = costs[j + 1];
      costs[j + 1] = best;
    }
  }
  return costs.back();
}

// Removes the leading digits from `text`, and returns them without leading
// zeros.
absl::string_view TakeNumber(absl::string_view& text) {
  while (absl::ConsumePrefix(&text, "0")) {
  }
  const absl::string_view digits =
      text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::string ColumnName(absl::string_view text) {
  return absl::AsciiStrToLower(Trim(text));
}

std::string NestedName(absl::string_view parent, absl::string_view key) {
  return absl::StrCat(parent, ".", ColumnName(key));
}

std::string PercentDecoded(absl::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const char* const digits = text.data() + i + 1;
    const bool coded =
        text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += coded ? static_cast<char>(byte) : text[i];
    i += coded ? 2 : 0;
  }
  return plain;
}

bool IsUtf8Text(absl::string_view text) {
  return !absl::StrContains(text, '\0') &&
         simdjson::validate_utf8(text.data(), text.size());
}

bool NaturalLess(absl::string_view a, absl::string_view b) {
  const bool tie_break = a < b;
  while (!a.empty() && !b.empty()) {
    if (IsDigit(a[0]) && IsDigit(b[0])) {
      const absl::string_view x = TakeNumber(a);
      const absl::string_view y = TakeNumber(b);
      if (x.size() != y.size()) return x.size() < y.size();
      if (x != y) return x < y;
    } else if (a[0] != b[0]) {
      return a.substr(0, 1) < b.substr(0, 1);
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.size() == b.size() ? tie_break : a.empty();
}

std::string Printable(absl::string_view text) {
  uint8_t unusual = 0;
  for (const char c : text)
    unusual |= static_cast<uint8_t>(c - ' ') > '~' - ' ';
  if (unusual == 0) return std::string(text);
  if (!IsUtf8Text(text)) return absl::CHexEscape(text);
  std::string shown;
  while (!text.empty()) {
    // U+0080 to U+009F are also control characters.
    const bool is_c1 =
        text[0] == '\xC2' && static_cast<uint8_t>(text[1]) < 0xA0;
    const absl::string_view piece = text.substr(0, is_c1 ? 2 : 1);
    shown += is_c1 || absl::ascii_iscntrl(text[0]) ? absl::CHexEscape(piece)
                                                   : std::string(piece);
    text.remove_prefix(piece.size());
  }
  return shown;
}

absl::string_view FirstCharacters(absl::string_view text, size_t max_bytes) {
  size_t size = std::min(text.size(), max_bytes);
  while (size > 0 && size < text.size() && IsContinuation(text[size])) --size;
  return text.substr(0, size);
}

std::string Shortened(absl::string_view text, size_t max_bytes) {
  const absl::string_view shown = FirstCharacters(text, max_bytes);
  return shown.size() < text.size() ? Printable(shown) + "..."
                                    : Printable(shown);
}

std::string Quoted(absl::string_view text) {
  return absl::StrCat("'", Shortened(text, kMaxShownBytes), "'");
}

std::string DidYouMean(absl::string_view text,
                       const std::vector<std::string>& choices) {
  text = text.substr(0, kMaxShownBytes);
  size_t min_distance = std::min<size_t>(text.size(), text.size() <= 3 ? 2 : 3);
  const std::string* closest = nullptr;
  for (const std::string& choice : choices) {
    const size_t distance =
        EditDistance(text, absl::string_view(choice).substr(0, kMaxShownBytes));
    if (distance < min_distance) {
      min_distance = distance;
      closest = &choice;
    }
  }
  if (closest == nullptr) return "";
  return absl::StrCat(" (did you mean ", Quoted(*closest), "?)");
}

std::string ShortList(const std::vector<std::string>& items) {
  return ShortList(items.size(), [&](size_t i) { return items[i]; });
}

std::string ShortList(size_t count,
                      absl::FunctionRef<std::string(size_t)> item) {
  constexpr size_t kMaxShown = 8;
  std::string list;
  for (size_t i = 0; i < (count <= kMaxShown ? count : 3); ++i)
    absl::StrAppend(&list, i > 0 ? ", " : "", Shortened(item(i)));
  if (count <= kMaxShown) return list;
  return absl::StrCat(list, ", ..., ", Shortened(item(count - 1)), " (",
                      WithCommas(count), " in all)");
}

std::string ShellWords(const std::vector<std::string>& words) {
  return absl::StrJoin(
      words, " ", [](std::string* out, const std::string& word) {
        const bool is_plain = std::all_of(word.begin(), word.end(), [](char c) {
          return absl::ascii_isalnum(c) || absl::StrContains("-_=.,:/%+", c);
        });
        *out += is_plain ? word
                         : absl::StrCat(
                               "'", absl::StrReplaceAll(word, {{"'", "'\\''"}}),
                               "'");
      });
}

std::string AsFlagWord(absl::string_view name) {
  std::string word = absl::AsciiStrToLower(name);
  std::replace(word.begin(), word.end(), '_', '-');
  return word;
}

void AppendFloat(float number, std::string& out) {
  std::array<char, 32> text;
  out.append(text.data(), std::to_chars(text.data(), &text.back(), number).ptr -
                              text.data());
}

std::string WithCommas(uint64_t number) {
  std::string digits = absl::StrCat(number);
  for (size_t end = digits.size(); end > 3; end -= 3) {
    digits.insert(end - 3, 1, ',');
  }
  return digits;
}

std::string Counted(uint64_t count, absl::string_view noun) {
  return absl::StrCat(WithCommas(count), " ", noun, count == 1 ? "" : "s");
}

std::string ByteSize(uint64_t bytes) {
  if (bytes < 1024) return Counted(bytes, "byte");
  const int power = static_cast<int>(std::bit_width(bytes) - 1) / 10;
  return absl::StrFormat(
      "%.4g %ciB",
      static_cast<double>(bytes) / static_cast<double>(1ULL << (10 * power)),
      " KMGTPE"[power]);
}

std::string JsonString(absl::string_view text) {
  std::string escaped;
  if (!simdjson::validate_utf8(text.data(), text.size()))
    text = escaped = absl::CHexEscape(text);
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    if (static_cast<uint8_t>(c) < ' ') {
      absl::StrAppendFormat(&out, "\\u%04x", c);
    } else {
      out += c;
    }
  }
  return out += '"';
}

}  // namespace ftrl
