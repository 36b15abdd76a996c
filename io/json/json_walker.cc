#include "io/json/json_walker.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace ftrl {

JsonKey& KeyTree::Find(const JsonKey& parent, absl::string_view key,
                       bool& is_new) {
  const auto address = reinterpret_cast<uintptr_t>(&parent);
  path_.assign(reinterpret_cast<const char*>(&address), sizeof(address));
  path_.append(key.data(), key.size());
  JsonKey*& found = by_path_[path_];
  is_new = found == nullptr;
  if (!is_new) return *found;
  found = &keys_.emplace_back();
  found->name =
      &parent == &root_ ? ColumnName(key) : NestedName(parent.name, key);
  if (key.size() < kBufferSlack &&
      key.find_first_of("\"\\") == absl::string_view::npos)
    found->spelling = absl::StrCat(key, "\"");
  const size_t size = std::min(found->spelling.size(), sizeof(found->head));
  std::memcpy(found->head.data(), found->spelling.data(), size);
  std::memset(found->head_mask.data(), 0xFF, size);
  return *found;
}

bool IsJsonNumber(absl::string_view text) {
  size_t at = 0;
  const auto take = [&](char a, char b) {
    const bool found = at < text.size() && (text[at] == a || text[at] == b);
    at += found;
    return found;
  };
  const auto take_digits = [&] {
    const size_t first = at;
    while (at < text.size() && IsDigit(text[at])) ++at;
    return at > first;
  };
  take('-', '-');
  if (!take('0', '0') && !take_digits()) return false;
  if (take('.', '.') && !take_digits()) return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (!take_digits()) return false;
  }
  return at == text.size();
}

absl::string_view WithoutLoneSurrogates(absl::string_view line,
                                        Buffer<char>& copy) {
  constexpr size_t kEscapeBytes = 6;
  constexpr absl::string_view kHigh = "89abAB";
  constexpr absl::string_view kLow = "cdefCDEF";
  const auto is_half = [&](size_t at, absl::string_view digits) {
    return at + kEscapeBytes <= line.size() && line[at] == '\\' &&
           line[at + 1] == 'u' && (line[at + 2] | 0x20) == 'd' &&
           absl::StrContains(digits, line[at + 3]) &&
           absl::ascii_isxdigit(line[at + 4]) &&
           absl::ascii_isxdigit(line[at + 5]);
  };
  copy.Clear();
  for (size_t at = line.find('\\'); at != absl::string_view::npos;
       at = line.find('\\', at + 2)) {
    if (is_half(at, kHigh) && is_half(at + kEscapeBytes, kLow)) {
      at += kEscapeBytes;
    } else if (is_half(at, kHigh) || is_half(at, kLow)) {
      if (copy.empty()) {
        copy.Append(line);
        copy.Add('\n');
      }
      std::copy_n("\\uFFFD", kEscapeBytes, &copy[at]);
    }
  }
  return copy.empty() ? line : View(copy).substr(0, line.size());
}

BadRow WhyNotJson(absl::string_view line) {
  if (absl::StrContains(line, '\0'))
    return {"", "the row has a NUL byte, so it is not JSON"};
  if (!IsUtf8Text(line))
    return {
        "",
        "the row is not UTF-8 text. Give --encoding, such as latin1 or cp1252"};
  const bool is_document =
      line[0] == '[' || line == "{" || absl::EndsWith(line, "},");
  return {"",
          absl::StrCat(Quoted(line), " is not one whole JSON object",
                       !is_document ? ""
                       : line == "{"
                           ? ". Put each object on one line, as jq -c . does"
                           : ". Put each object on one line, as jq -c '.[]' "
                             "does with a list")};
}

BadRow RepeatedKey(const JsonKey& key) {
  return {"", absl::StrCat("the key ", Quoted(key.name), " is repeated")};
}

}  // namespace ftrl
