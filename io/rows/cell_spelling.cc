#include "io/rows/cell_spelling.h"

#include "absl/strings/str_cat.h"
#include "io/base/text.h"

namespace ftrl {

CellSpelling::CellSpelling(const Dialect& dialect)
    : missing_(dialect.missing().begin(), dialect.missing().end()),
      decimal_(dialect.decimal()[0]),
      thousands_(dialect.thousands()[0]),
      is_stated_(dialect.has_decimal() || thousands_ != 0) {}

std::optional<size_t> CellSpelling::Respell(absl::string_view text,
                                            char* out) const {
  size_t size = 0;
  size_t at = 0;
  if (!text.empty() && (text[0] == '-' || text[0] == '+'))
    out[size++] = text[at++];
  const size_t first_digit = at;
  size_t digits = 0;  // Since the last mark.
  bool grouped = false;
  for (; at < text.size() && (IsDigit(text[at]) || text[at] == thousands_);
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
    if (c != decimal_ && c == '.') return std::nullopt;
    out[size++] = c == decimal_ ? '.' : c;
  }
  return size;
}

std::string CellSpelling::WhyNot(absl::string_view text) const {
  return absl::StrCat(Quoted(text), " is not a number with --decimal ",
                      Quoted({&decimal_, 1}), " and ",
                      thousands_ != 0
                          ? "--thousands " + Quoted({&thousands_, 1})
                          : "no --thousands");
}

}  // namespace ftrl
