#include "io/rows/cells.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

constexpr size_t kNone = absl::string_view::npos;

size_t ClosingQuote(absl::string_view text, size_t opening) {
  size_t quote = text.find('"', opening + 1);
  while (quote != kNone && quote + 1 < text.size() && text[quote + 1] == '"') {
    quote = text.find('"', quote + 2);
  }
  return quote;
}

}  // namespace

size_t Cells::Split(absl::string_view text, char delimiter, bool quotes) {
  text_.Resize(1);
  ends_.Clear();
  ends_.Add(0);
  fault_ = Fault::kNone;
  lines_ = 1;
  for (size_t at = 0;; ++at) {
    size_t end = at;
    const auto in_cell = [&] {
      return end < text.size() && text[end] != delimiter && text[end] != '\n';
    };
    while (in_cell() && IsPadding(text[end])) ++end;
    const bool quoted = quotes && in_cell() && text[end] == '"';
    if (quoted) {
      const size_t closing = ClosingQuote(text, end);
      if (closing == kNone) {
        fault_ = Fault::kUnclosedQuote;
        return text.size();
      }
      for (size_t i = end + 1; i < closing; i += text[i] == '"' ? 2 : 1) {
        text_.Add(text[i]);
        lines_ += text[i] == '\n';
      }
      at = end = closing + 1;
    }
    while (in_cell()) ++end;
    const bool last = end == text.size() || text[end] == '\n';
    const absl::string_view bare = text.substr(at, end - at);
    if (!quoted) {
      text_.Append(last ? absl::StripSuffix(bare, "\r") : bare);
    } else if (!Trim(bare).empty()) {
      fault_ = Fault::kTextAfterQuote;
    }
    ends_.Add(static_cast<uint32_t>(text_.size()));
    text_.Add(delimiter);
    if (last) return std::min(end + 1, text.size());
    at = end;
  }
}

char DelimiterOfLine(absl::string_view line, char expected) {
  std::array<size_t, 256> counts = {};
  bool quoted = false;
  for (const char c : line) {
    quoted ^= c == '"';
    counts[static_cast<uint8_t>(c)] += !quoted;
  }
  if (expected == '\t' && counts['\t'] > 0) return '\t';
  auto best = static_cast<uint8_t>(expected);
  for (const uint8_t candidate : {',', '\t', ';', '|'}) {
    if (counts[candidate] > counts[best]) best = candidate;
  }
  return static_cast<char>(best);
}

void AppendCell(absl::string_view text, char delimiter, std::string& out) {
  const bool needs_quotes = std::any_of(text.begin(), text.end(), [&](char c) {
    return c == delimiter || c == '\n' || c == '\r' ||
           (c == '"' && (delimiter != '\t' || text[0] == '"'));
  });
  if (needs_quotes) {
    absl::StrAppend(&out, "\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}),
                    "\"");
  } else {
    out.append(text.data(), text.size());
  }
}

}  // namespace ftrl
