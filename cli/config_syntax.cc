#include "cli/config_syntax.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {
namespace {

constexpr absl::string_view kQuotes = "\"'`";

class ConfigParser {
 public:
  // Every line of `text` must end in a line feed.
  explicit ConfigParser(absl::string_view text) : rest_(text) {}

  absl::StatusOr<std::vector<ConfigEntry>> Parse() {
    std::vector<ConfigEntry> entries;
    for (; !rest_.empty(); NextLine()) {
      SkipPadding();
      if (AtEndOfLine() || rest_[0] == ';') continue;
      ConfigEntry& entry =
          entries.emplace_back(ConfigEntry{line_, heading_, {}, {}});
      const absl::Status read =
          rest_[0] == '[' ? ReadHeading(entry) : ReadSetting(entry);
      FTRL_RETURN_IF_ERROR(WithContext(absl::StrCat("line ", line_), read));
    }
    return entries;
  }

 private:
  bool AtEndOfLine() const { return rest_[0] == '\n' || rest_[0] == '#'; }
  void SkipPadding() { rest_.remove_prefix(rest_.find_first_not_of(" \t")); }

  void NextLine() {
    rest_.remove_prefix(rest_.find('\n') + 1);
    ++line_;
  }

  // Consumes text up to a comment, the end of the line or one of `stops`, and
  // returns it trimmed.
  absl::string_view TakeBare(absl::string_view stops) {
    const absl::string_view bare =
        rest_.substr(0, rest_.find_first_of(absl::StrCat(stops, "#\n")));
    rest_.remove_prefix(bare.size());
    return Trim(bare);
  }

  absl::Status ReadHeading(ConfigEntry& entry) {
    absl::string_view name = TakeBare("");
    if (!absl::EndsWith(name, "]"))
      return UsageError("the heading has no ] at its end");
    while (absl::ConsumePrefix(&name, "[") && absl::ConsumeSuffix(&name, "]")) {
    }
    name = Trim(name);
    heading_ = absl::EqualsIgnoreCase(name, "default") ? "" : std::string(name);
    entry.heading = heading_;
    return absl::OkStatus();
  }

  absl::Status ReadSetting(ConfigEntry& entry) {
    absl::string_view name = TakeBare("=");
    if (name.size() > 2 && name[0] == name.back() &&
        absl::StrContains(kQuotes, name[0]))
      name = name.substr(1, name.size() - 2);
    if (name.empty()) return UsageError("no name comes before the =");
    // `train.alpha` is `alpha` under `[train]`.
    if (const size_t dot = name.find_first_of(".: \t");
        heading_.empty() && dot > 0 && dot < name.size() - 1 &&
        name[dot] == '.') {
      entry.heading = std::string(name.substr(0, dot));
      name.remove_prefix(dot + 1);
    }
    entry.name = std::string(name);

    if (!absl::ConsumePrefix(&rest_, "=")) {
      entry.values = {"true"};
      return absl::OkStatus();
    }
    SkipPadding();
    if (absl::ConsumePrefix(&rest_, "[")) return ReadBracketed(entry.values);
    // Values are separated by commas if there are any, and otherwise by spaces.
    const absl::string_view start = rest_;
    if (ReadValues(",", entry.values).ok() && commas_ > 0) {
      if (entry.values == std::vector<std::string>{""} && Trim(start)[0] == ',')
        entry.values = {","};
      return absl::OkStatus();
    }
    rest_ = start;
    entry.values.clear();
    FTRL_RETURN_IF_ERROR(ReadValues(" \t", entry.values));
    if (entry.values.empty()) entry.values = {""};
    return absl::OkStatus();
  }

  // Reads values to the end of the line, or to a `]` if that is among `stops`.
  absl::Status ReadValues(absl::string_view stops,
                          std::vector<std::string>& values) {
    const bool spaced = absl::StrContains(stops, ' ');
    const auto at_end = [&] {
      SkipPadding();
      return AtEndOfLine() ||
             (rest_[0] == ']' && absl::StrContains(stops, ']'));
    };
    for (commas_ = 0; !at_end();) {
      // A lone quote character is itself the value, as for a separator.
      const bool quoted = absl::StrContains(kQuotes, rest_[0]) &&
                          Trim(rest_.substr(0, rest_.find('\n'))).size() > 1;
      if (quoted) {
        FTRL_RETURN_IF_ERROR(ReadQuoted(values.emplace_back()));
      } else {
        values.emplace_back(TakeBare(stops));
      }
      const bool padded = IsPadding(rest_[0]);
      if (at_end() || (padded && (spaced || (quoted && rest_[0] != ','))))
        continue;
      if (spaced || !absl::ConsumePrefix(&rest_, ","))
        return UsageError(Quoted(TakeBare("")), " follows a closing quote");
      ++commas_;
    }
    return absl::OkStatus();
  }

  // Reads a quoted value. A backslash escapes the quote after it, unless that
  // is the last one on the line, and is otherwise plain text.
  absl::Status ReadQuoted(std::string& value) {
    const char quote = rest_[0];
    for (size_t i = 1; rest_[i] != '\n'; ++i) {
      if (rest_[i] == quote) {
        rest_.remove_prefix(i + 1);
        return absl::OkStatus();
      }
      if (rest_[i] == '\\' && rest_[i + 1] == quote && HasQuoteAfter(i + 1))
        ++i;
      value += rest_[i];
    }
    return UsageError("a quote is never closed");
  }

  bool HasQuoteAfter(size_t place) const {
    return rest_[rest_.find_first_of(std::string{rest_[place], '\n'},
                                     place + 1)] != '\n';
  }

  absl::Status ReadBracketed(std::vector<std::string>& values) {
    const size_t first_line = line_;
    for (; !rest_.empty(); NextLine()) {
      FTRL_RETURN_IF_ERROR(ReadValues(",]", values));
      if (absl::ConsumePrefix(&rest_, "]")) {
        const absl::string_view more = TakeBare("");
        return more.empty() ? absl::OkStatus()
                            : UsageError(Quoted(more), " follows the list");
      }
    }
    line_ = first_line;
    return UsageError("a [ is never closed");
  }

  absl::string_view rest_;
  size_t line_ = 1;
  size_t commas_ = 0;  // How many commas the last ReadValues consumed.
  std::string heading_;
};

}  // namespace

absl::StatusOr<std::vector<ConfigEntry>> ParseConfig(absl::string_view text) {
  const std::string lines =
      absl::StrReplaceAll(
          absl::StripPrefix(text, kByteOrderMark),
          {{"\r\n", "\n"}, {"\r", "\n"}, {"\f", " "}, {"\x1A", " "}}) +
      "\n";
  return ConfigParser(lines).Parse();
}

}  // namespace ftrl
