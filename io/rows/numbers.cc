#include "io/rows/numbers.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "io/base/limits.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

constexpr absl::string_view kSeparatorHint =
    " has a comma or another separator. In a table, give the separators with "
    "--decimal and --thousands";

bool IsNumberWithSeparators(absl::string_view text) {
  return !ParseNumber(text) &&
         ParseNumber(absl::StrReplaceAll(
             text, {{",", ""}, {".", ""}, {"'", ""}, {" ", ""}}));
}

// Stands for any of the spaces and apostrophes that separate thousands.
constexpr char kGroupingSpace = '\'';

// Returns a number as people write it, with ASCII digits, no currency sign, and
// any minus sign in front. The result is never longer than `text`.
std::string WithoutOrnaments(absl::string_view text) {
  const std::string ascii = absl::StrReplaceAll(text, {{"\u2212", "-"},
                                                       {"\u00A0", " "},
                                                       {"\u202F", " "},
                                                       {"\u2009", " "},
                                                       {"\u2019", "'"},
                                                       {"\uFF0D", "-"},
                                                       {"\uFF0E", "."},
                                                       {"\uFF10", "0"},
                                                       {"\uFF11", "1"},
                                                       {"\uFF12", "2"},
                                                       {"\uFF13", "3"},
                                                       {"\uFF14", "4"},
                                                       {"\uFF15", "5"},
                                                       {"\uFF16", "6"},
                                                       {"\uFF17", "7"},
                                                       {"\uFF18", "8"},
                                                       {"\uFF19", "9"}});
  absl::string_view rest = ascii;
  const auto drop_currency = [&] {
    for (const char* sign : {"$", "\u20AC", "\u00A3", "\u00A5", "\u20B9"}) {
      if (absl::ConsumePrefix(&rest, sign) || absl::ConsumeSuffix(&rest, sign))
        break;
    }
    rest = Trim(rest);
  };
  // The currency may stand on either side of the minus sign.
  drop_currency();
  const bool in_parentheses =
      absl::StartsWith(rest, "(") && absl::EndsWith(rest, ")");
  if (in_parentheses) rest = rest.substr(1, rest.size() - 2);
  const bool is_negative = in_parentheses || absl::ConsumePrefix(&rest, "-") ||
                           absl::ConsumeSuffix(&rest, "-");
  drop_currency();
  std::string bare = absl::StrCat(is_negative ? "-" : "", rest);
  std::ranges::replace(bare, ' ', kGroupingSpace);
  return bare;
}

// Copies `text` to `out` with a decimal point and no thousands separators.
// Returns the new size, or nullopt if a mark is misplaced.
std::optional<size_t> RemoveMarks(absl::string_view text, char decimal,
                                  char thousands, char* out) {
  size_t size = 0;
  size_t at = 0;
  if (!text.empty() && (text[0] == '-' || text[0] == '+'))
    out[size++] = text[at++];
  const size_t first_digit = at;
  size_t digits = 0;  // Since the last separator.
  bool grouped = false;
  for (; at < text.size() && (IsDigit(text[at]) || text[at] == thousands);
       ++at) {
    if (IsDigit(text[at])) {
      out[size++] = text[at];
      ++digits;
      continue;
    }
    // In India, all groups but the last have two digits.
    if (digits < (grouped ? 2 : 1) || digits > 3 || text[first_digit] == '0')
      return std::nullopt;
    grouped = true;
    digits = 0;
  }
  if (grouped && digits != 3) return std::nullopt;
  for (const char c : text.substr(at)) {
    if (c != decimal && c == '.') return std::nullopt;
    out[size++] = c == decimal ? '.' : c;
  }
  return size;
}

// Returns whether `text` is a number, or a count, with a decimal point, and
// whether it is one with a decimal comma.
std::pair<bool, bool> FitsPointAndComma(absl::string_view text, bool is_count) {
  std::string bare = WithoutOrnaments(text);
  std::erase(bare, kGroupingSpace);
  std::string out = bare;
  const auto fits = [&](char decimal, char thousands) {
    const std::optional<size_t> size =
        RemoveMarks(bare, decimal, thousands, out.data());
    return size && (is_count ? ParseCount : ParseNumber)({out.data(), *size});
  };
  return {fits('.', ','), fits(',', '.')};
}

}  // namespace

std::optional<double> ParseNumber(absl::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') {
    text.remove_prefix(1);
  }
  const char* end = text.data() + text.size();
  double number = 0;
  const auto result = fast_float::from_chars(text.data(), end, number);
  // A number that is out of range is accepted; it has become 0 or infinite.
  if (result.ec == std::errc::invalid_argument || result.ptr != end) {
    return std::nullopt;
  }
  return number;
}

float internal::ParseLongValue(absl::string_view text) {
  const auto number = static_cast<float>(ParseNumber(text).value_or(NAN));
  return std::abs(number) <= kMaxValue ? number : NAN;
}

std::optional<float> ParseWeight(absl::string_view text) {
  const std::optional<float> weight = ParseValue(text);
  return weight && *weight >= 0 ? weight : std::nullopt;
}

float internal::ParseLongLabel(absl::string_view text) {
  const auto is = [&](absl::string_view word) {
    return text.size() == word.size() && absl::EqualsIgnoreCase(text, word);
  };
  if (is("false") || is("no") || is("f")) return 0;
  if (is("true") || is("yes") || is("t")) return 1;
  const double number = ParseNumber(text).value_or(NAN);
  if (number == 1) return 1;
  return number == 0 || number == -1 ? 0 : NAN;
}

bool HasNullWords(const Dialect& dialect) {
  return absl::c_all_of(kNullWords, [&](absl::string_view word) {
    return absl::c_linear_search(dialect.missing(), word);
  });
}

bool IsMissing(absl::string_view text) {
  if (text.empty()) return true;
  if (IsDigit(text.back())) return false;
  // Excel translates its errors, such as `#VALUE!` and `#NAME?`, but keeps this
  // form.
  if (text[0] == '#' && (text.back() == '!' || text.back() == '?')) return true;
  for (const char* word :
       {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "?"}) {
    if (absl::EqualsIgnoreCase(text, word)) return true;
  }
  return false;
}

std::string WhyNotValue(absl::string_view text) {
  if (text.empty()) return "the value is missing";
  if (const std::optional<double> number = ParseNumber(text)) {
    return absl::StrCat(Quoted(text), std::isfinite(*number)
                                          ? " exceeds the limit of 1e12"
                                          : " is not a finite number");
  }
  if (IsNumberWithSeparators(text) || IsNumberWithMarks(text))
    return absl::StrCat(Quoted(text), kSeparatorHint);
  return absl::StrCat(Quoted(text), " is not a number");
}

std::string WhyNotWeight(absl::string_view text) {
  if (!ParseValue(text)) return absl::StrCat("bad weight: ", WhyNotValue(text));
  return absl::StrCat("the weight ", Quoted(text), " is negative");
}

std::optional<double> ParseCount(absl::string_view text) {
  const double count = ParseNumber(text).value_or(-1);
  if (count >= 0 && count <= 1e12 && count == std::floor(count)) return count;
  return std::nullopt;
}

std::string WhyNotCount(absl::string_view text) {
  if (IsNumberWithSeparators(text))
    return absl::StrCat(Quoted(text), kSeparatorHint);
  return absl::StrCat(
      Quoted(text), " is not a whole number from 0 to 1e12",
      MayMarkThousands(text)
          ? ". If its point separates thousands, give --thousands . --decimal ,"
          : "");
}

bool MayMarkThousands(absl::string_view text) {
  return text.size() >= 5 && text.size() <= 7 && text[text.size() - 4] == '.' &&
         text[0] != '0' &&
         std::count_if(text.begin(), text.end(), IsDigit) + 1 ==
             std::ssize(text);
}

std::string WhyNotLabel(absl::string_view text) {
  if (text.empty()) return "the label is missing";
  return absl::StrCat(
      "the label ", Quoted(text), " is not 0/1, -1/+1, true/false or yes/no",
      ParseCount(text) ? ". Convert a rating or a class to 0 and 1 first, or "
                         "give --clicks and --impressions for a count of clicks"
                       : "");
}

DecimalMark MarkShownBy(absl::string_view text, bool is_count) {
  const auto [fits_point, fits_comma] = FitsPointAndComma(text, is_count);
  if (fits_point == fits_comma) return DecimalMark::kUnknown;
  return fits_point ? DecimalMark::kPoint : DecimalMark::kComma;
}

bool IsNumberWithMarks(absl::string_view text) {
  if (text.find_first_of(".,") == absl::string_view::npos) return false;
  const auto [fits_point, fits_comma] = FitsPointAndComma(text, false);
  return fits_point || fits_comma;
}

CellSpelling::CellSpelling(const Dialect& dialect, DecimalMark shown)
    : missing_(dialect.missing().begin(), dialect.missing().end()),
      has_null_words_(HasNullWords(dialect)),
      decimal_(dialect.decimal()[0]),
      thousands_(dialect.thousands()[0]),
      knows_mark_(dialect.has_decimal() || thousands_ != 0) {
  if (has_null_words_) std::erase_if(missing_, IsNullWord);
  if (knows_mark_) return;
  knows_mark_ = shown != DecimalMark::kUnknown;
  // The point does not become the thousands mark. One stray `1,5` would then
  // multiply every number like `1.204` by a thousand.
  if (shown == DecimalMark::kComma) decimal_ = ',';
}

std::optional<size_t> CellSpelling::Normalize(absl::string_view text,
                                              char* out) const {
  const auto is_plain = [&](char c) {
    return absl::ascii_isalnum(c) || c == '+' || c == '-' || c == decimal_ ||
           c == thousands_;
  };
  if (!std::ranges::all_of(text, is_plain) || absl::EndsWith(text, "-")) {
    const std::string bare = WithoutOrnaments(text);
    char thousands = thousands_;
    if (absl::StrContains(bare, kGroupingSpace) && decimal_ != kGroupingSpace) {
      thousands = kGroupingSpace;
    } else if (!respells_numbers() &&
               (knows_mark_ || MarkShownBy(bare) == DecimalMark::kPoint)) {
      // A lone number cannot show a decimal comma in the same way, since
      // earlier ones such as `1.204` would already have been misread.
      thousands = ',';
    } else if (decimal_ == ',' && thousands_ == 0 &&
               MarkShownBy(bare) == DecimalMark::kComma) {
      thousands = '.';
    }
    const std::optional<size_t> size =
        RemoveMarks(bare, decimal_, thousands, out);
    if (size && ParseNumber({out, *size})) return size;
  }
  if (respells_numbers()) return RemoveMarks(text, decimal_, thousands_, out);
  return text.copy(out, text.size());
}

std::string CellSpelling::WhyNot(absl::string_view text) const {
  return absl::StrCat(Quoted(text), " is not a number with --decimal ",
                      Quoted({&decimal_, 1}), " and ",
                      thousands_ != 0
                          ? "--thousands " + Quoted({&thousands_, 1})
                          : "no --thousands");
}

}  // namespace ftrl
