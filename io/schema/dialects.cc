#include "io/schema/dialects.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/encoding.h"
#include "io/rows/cells.h"

namespace ftrl {
namespace {

bool IsValidSeparator(const std::string& text) {
  return text.size() == 1 && IsUtf8Text(text) &&
         text.find_first_of("\"\r\n") == std::string::npos;
}

// Decodes `\t` and codes such as `\x02` and `\002`. Any other backslash stands
// for itself, and is moved to the end so that decoding again changes nothing.
std::string UnescapedByteSet(absl::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const absl::string_view code =
        text.substr(0, absl::StartsWith(text, "\\t") ? 2 : 4);
    std::string byte;
    const bool is_code =
        code[0] == '\\' && absl::CUnescape(code, &byte) && byte.size() == 1;
    bytes += is_code ? byte[0] : text[0];
    text.remove_prefix(is_code ? code.size() : 1);
  }
  if (std::erase(bytes, '\\') > 0) bytes += '\\';
  return bytes;
}

// Returns the column and the bytes of an entry of Dialect.separators, or
// nullopt if it is invalid.
std::optional<std::pair<std::string, std::string>> ParseSeparators(
    absl::string_view entry) {
  const size_t equals = entry.rfind('=');
  if (equals == absl::string_view::npos) return std::nullopt;
  std::string bytes = UnescapedByteSet(entry.substr(equals + 1));
  const auto is_allowed = [](char c) {
    return absl::ascii_isascii(c) && c != '=' && c != 0;
  };
  if (bytes.empty() || !std::ranges::all_of(bytes, is_allowed))
    return std::nullopt;
  return std::pair(ColumnName(entry.substr(0, equals)), std::move(bytes));
}

// Returns the separators of each column. A later entry replaces an earlier one.
std::map<std::string, std::string> SeparatorsByColumn(const Dialect& dialect) {
  std::map<std::string, std::string> by_column;
  for (const std::string& entry : dialect.separators()) {
    if (const auto parsed = ParseSeparators(entry))
      by_column[parsed->first] = parsed->second;
  }
  return by_column;
}

absl::StatusOr<absl::TimeZone> LoadZone(const std::string& name) {
  absl::TimeZone zone;
  // Refuse the local zone and file paths, which would mean something else on
  // another machine that loads the model.
  const bool is_name = !name.empty() && absl::ascii_isupper(name[0]) &&
                       name.find_first_of(".:") == std::string::npos;
  if (is_name && absl::LoadTimeZone(name, &zone)) return zone;
  if (is_name && !absl::LoadTimeZone("Europe/Berlin", &zone))
    return absl::UnavailableError(
        absl::StrCat("the time zone ", Quoted(name),
                     " cannot be loaded, because this machine has no time zone "
                     "data. Install the package tzdata"));
  return UsageError(
      "the time zone ", Quoted(name),
      " is unknown; --time-zone takes a name such as Europe/Berlin");
}

}  // namespace

absl::Status CheckDialect(const Dialect& asked) {
  if (asked.has_delimiter() && !IsValidSeparator(asked.delimiter()))
    return UsageError(
        "--delimiter must be one ASCII character, and not a quote or a line "
        "end");
  if (asked.multi_separator().empty())
    return UsageError("--multi-separator cannot be empty");
  for (const std::string& entry : asked.separators()) {
    if (!ParseSeparators(entry))
      return UsageError("--separators ", Quoted(entry),
                        " must be COLUMN=BYTES, with one or more ASCII "
                        "characters other than = and NUL, as in 'tags=,|'");
  }
  if (asked.decimal().empty()) return UsageError("--decimal cannot be empty");
  for (const auto& [flag, mark] : {std::pair("--decimal", asked.decimal()),
                                   {"--thousands", asked.thousands()},
                                   {"--escape", asked.escape()}}) {
    if (!mark.empty() &&
        (!IsValidSeparator(mark) || absl::ascii_isalnum(mark[0]) ||
         mark == "-" || mark == "+"))
      return UsageError(flag,
                        " must be one ASCII character, and not a letter, a "
                        "digit, a sign, a quote or a line end");
  }
  FTRL_RETURN_IF_ERROR(CheckEncoding(asked.encoding()));
  FTRL_RETURN_IF_ERROR(TimeFormat::Named(asked.time_format()).status());
  return LoadZone(asked.time_zone()).status();
}

void MergeDialect(const Dialect& asked, Dialect& stored) {
  const bool had_null_words = HasNullWords(stored);
  if (asked.has_multi_separator() && asked.separators().empty())
    stored.clear_separators();
  stored.MergeFrom(asked);
  stored.clear_encoding();
  std::set<std::string> separators;
  for (const auto& [column, bytes] : SeparatorsByColumn(stored))
    separators.insert(absl::StrCat(column, "=", bytes));
  *stored.mutable_separators() = {separators.begin(), separators.end()};
  // A point cannot be both the thousands separator and the decimal mark.
  if (asked.thousands() == "." && !stored.has_decimal())
    stored.set_decimal(",");
  if (asked.missing().empty()) return;
  std::set<std::string> missing;
  for (const std::string& text : asked.missing()) missing.emplace(Trim(text));
  missing.erase("");
  if (had_null_words) {
    for (const absl::string_view word : kNullWords) missing.emplace(word);
  }
  *stored.mutable_missing() = {missing.begin(), missing.end()};
}

std::vector<std::pair<std::string, std::string>> SpellingFlags(
    const Dialect& dialect) {
  std::vector<std::pair<std::string, std::string>> flags;
  const bool has_null_words = HasNullWords(dialect);
  for (const std::string& word : dialect.missing()) {
    if (!has_null_words || !IsNullWord(word))
      flags.emplace_back("--missing", word);
  }
  if (dialect.has_decimal()) flags.emplace_back("--decimal", dialect.decimal());
  if (!dialect.thousands().empty())
    flags.emplace_back("--thousands", dialect.thousands());
  if (!dialect.escape().empty())
    flags.emplace_back("--escape", dialect.escape());
  // Given alone, the flag would replace the separators of single columns.
  if (dialect.multi_separator() != "," && dialect.separators().empty())
    flags.emplace_back("--multi-separator", dialect.multi_separator());

  if (dialect.has_time_format())
    flags.emplace_back("--time-format", dialect.time_format());
  if (dialect.has_time_zone())
    flags.emplace_back("--time-zone", dialect.time_zone());
  if (dialect.partition_columns())
    flags.emplace_back("--partition-columns", "");
  return flags;
}

std::vector<std::string> CellsOfLine(absl::string_view line,
                                     const Dialect& dialect, char expected) {
  std::vector<std::string> texts;
  if (line.empty()) return texts;
  Cells cells;
  cells.Split(line,
              dialect.delimiter().empty() ? DelimiterOfLine(line, expected)
                                          : dialect.delimiter()[0],
              dialect.quotes(), dialect.escape()[0]);
  for (size_t i = 0; i < cells.size(); ++i) texts.emplace_back(Trim(cells[i]));
  return texts;
}

absl::Status ApplyDialect(const Dialect& dialect, FileLayout& layout) {
  if (dialect.decimal() == dialect.thousands())
    return UsageError("--decimal and --thousands must differ");
  layout.spelling = CellSpelling(dialect);
  layout.multi_separator = dialect.multi_separator();
  for (const auto& [column, bytes] : SeparatorsByColumn(dialect))
    layout.separators.insert_or_assign(column, ByteSet(bytes));
  layout.key_value_lists = dialect.key_value_lists();
  if (dialect.has_time_format()) {
    FTRL_ASSIGN_OR_RETURN(layout.time_format,
                          TimeFormat::Named(dialect.time_format()));
  }
  FTRL_ASSIGN_OR_RETURN(layout.time_zone, LoadZone(dialect.time_zone()));
  return absl::OkStatus();
}

absl::Status ApplyWindow(const InputOptions& options, FileLayout& layout) {
  if (!options.has_since() && !options.has_until()) return absl::OkStatus();
  if (!layout.HasRole(Column::TIME))
    return UsageError(
        "--since and --until need a time column. Name it with --time");
  const auto read = [&](absl::string_view flag, absl::string_view text,
                        int64_t& micros) {
    std::optional<WrittenTime> time = ParseIsoTime(Trim(text));
    if (!time) time = layout.time_format.Parse(Trim(text));
    if (!time) {
      return UsageError(flag, " ", Quoted(text),
                        " is not a time such as 2024-03-14 or "
                        "2024-03-14T09:30, and does not match --time-format");
    }
    micros = ZoneClock(layout.time_zone).Place(*time).micros();
    return absl::OkStatus();
  };
  TimeWindow& window = layout.window;
  if (options.has_since())
    FTRL_RETURN_IF_ERROR(read("--since", options.since(), window.since));
  if (options.has_until())
    FTRL_RETURN_IF_ERROR(read("--until", options.until(), window.until));
  return window.since < window.until
             ? absl::OkStatus()
             : UsageError("--since must be before --until");
}

}  // namespace ftrl
