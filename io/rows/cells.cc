#include "io/rows/cells.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "io/base/text.h"

namespace ftrl {

template <typename Stops>
size_t Cells::TakeUntil(absl::string_view text, size_t at, const Stops& stops) {
  for (; at < text.size() && !stops(text[at]); ++at) {
    if (text[at] == escape_ && escape_ != 0 && at + 1 < text.size()) {
      const char next = text[at + 1];
      at += next == '"' || next == delimiter_ || next == '\n' || next == '\r' ||
            next == escape_;
    }
    text_.Add(text[at]);
    lines_ += text[at] == '\n';
  }
  return at;
}

size_t Cells::Split(absl::string_view text, char delimiter, bool quotes,
                    char escape) {
  text_.Resize(1);
  ends_.Clear();
  ends_.Add(0);
  fault_ = Fault::kNone;
  lines_ = 1;
  delimiter_ = delimiter;
  escape_ = escape;
  ended_ = false;
  const auto ends_cell = [&](char c) { return c == delimiter || c == '\n'; };
  for (size_t at = 0;; ++at) {
    size_t first = at;
    while (first < text.size() && !ends_cell(text[first]) &&
           IsPadding(text[first]))
      ++first;
    const bool quoted = quotes && first < text.size() && text[first] == '"';
    if (quoted) {
      for (at = first;; text_.Add('"')) {
        at = TakeUntil(text, at + 1, [](char c) { return c == '"'; });
        if (at == text.size()) {
          fault_ = Fault::kUnclosedQuote;
          return at;
        }
        ++at;
        if (at == text.size() || text[at] != '"') break;
      }
    }
    const size_t kept = text_.size();
    at = TakeUntil(text, at, ends_cell);
    const bool last = at == text.size() || text[at] == '\n';
    if (quoted) {
      if (!Trim(View(text_).substr(kept)).empty())
        fault_ = Fault::kTextAfterQuote;
      text_.Resize(kept);
    } else if (last && text_.size() > kept && text_.back() == '\r') {
      text_.Resize(text_.size() - 1);
    }
    ends_.Add(static_cast<uint32_t>(text_.size()));
    text_.Add(delimiter);
    if (!last) continue;
    ended_ = at < text.size();
    return at + ended_;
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
