#include "io/schema/dialects.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/encoding.h"

namespace ftrl {
namespace {

bool IsValidSeparator(const std::string& text) {
  return text.size() == 1 && IsUtf8Text(text) &&
         text.find_first_of("\"\r\n") == std::string::npos;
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
                     "data; install the package tzdata"));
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
  stored.MergeFrom(asked);
  stored.clear_encoding();
  // A point cannot be both the thousands separator and the decimal mark.
  if (asked.thousands() == "." && !stored.has_decimal())
    stored.set_decimal(",");
  if (asked.missing().empty()) return;
  std::set<std::string> missing;
  for (const std::string& text : asked.missing()) missing.emplace(Trim(text));
  missing.erase("");
  *stored.mutable_missing() = {missing.begin(), missing.end()};
}

std::vector<std::pair<std::string, std::string>> SpellingFlags(
    const Dialect& dialect) {
  std::vector<std::pair<std::string, std::string>> flags;
  for (const std::string& word : dialect.missing())
    flags.emplace_back("--missing", word);
  if (dialect.has_decimal()) flags.emplace_back("--decimal", dialect.decimal());
  if (!dialect.thousands().empty())
    flags.emplace_back("--thousands", dialect.thousands());
  if (!dialect.escape().empty())
    flags.emplace_back("--escape", dialect.escape());

  if (dialect.has_time_format())
    flags.emplace_back("--time-format", dialect.time_format());
  if (dialect.has_time_zone())
    flags.emplace_back("--time-zone", dialect.time_zone());
  if (dialect.partition_columns())
    flags.emplace_back("--partition-columns", "");
  return flags;
}

absl::Status ApplyDialect(const Dialect& dialect, FileLayout& layout) {
  if (dialect.decimal() == dialect.thousands())
    return UsageError("--decimal and --thousands must differ");
  layout.spelling = CellSpelling(dialect);
  layout.multi_separator = dialect.multi_separator();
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
        "--since and --until need a column of times, which --time names");
  const auto read = [&](absl::string_view flag, absl::string_view text,
                        int64_t& micros) {
    std::optional<WrittenTime> time = ParseIsoTime(Trim(text));
    if (!time) time = layout.time_format.Parse(Trim(text));
    if (!time) {
      return UsageError(flag, " ", Quoted(text),
                        " is not a time such as 2024-03-14 or "
                        "2024-03-14T09:30, nor one in the --time-format");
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
