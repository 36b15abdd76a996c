#include "io/formats.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "io/block.h"
#include "io/decompress.h"
#include "io/numbers.h"
#include "io/records.h"
#include "io/status_macros.h"
#include "io/text.h"

namespace ftrl {
namespace {

bool LooksLikeCriteo(absl::string_view line) {
  const std::vector<absl::string_view> cells =
      absl::StrSplit(line, absl::MaxSplits('\t', 64));
  return cells.size() == 1 + kCriteoCounts + kCriteoCategories &&
         ParseLabel(Trim(cells[0])) &&
         std::all_of(cells.begin() + 1, cells.begin() + 1 + kCriteoCounts,
                     [](absl::string_view cell) {
                       return IsMissing(Trim(cell)) || ParseNumber(Trim(cell));
                     });
}

Format FormatOfPairs(absl::string_view line) {
  Format format = FORMAT_UNKNOWN;
  bool first = true;
  for (const absl::string_view word :
       absl::StrSplit(line.substr(0, line.find('#')), absl::ByAnyChar(" \t\r"),
                      absl::SkipEmpty())) {
    if (std::exchange(first, false) && ParseNumber(word)) continue;
    if (absl::StartsWith(word, "qid:")) continue;
    const auto colons = std::count(word.begin(), word.end(), ':');
    const Format own = colons == 1 ? FORMAT_LIBSVM : FORMAT_LIBFFM;
    if (colons < 1 || colons > 2 || absl::StrContains(word, ',') ||
        !ParseNumber(word.substr(word.rfind(':') + 1)) ||
        (format != FORMAT_UNKNOWN && format != own)) {
      return FORMAT_UNKNOWN;
    }
    format = own;
  }
  return format;
}

}  // namespace

std::string FormatName(Format format) {
  return absl::AsciiStrToLower(
      absl::StripPrefix(Format_Name(format), "FORMAT_"));
}

Format FormatOfPath(absl::string_view path) {
  const std::string lower = absl::AsciiStrToLower(path);
  absl::string_view name = lower;
  for (const char* suffix : {".zst", ".zstd", ".gz", ".gzip"}) {
    absl::ConsumeSuffix(&name, suffix);
  }
  constexpr std::array<std::pair<const char*, Format>, 9> kExtensions = {{
      {".csv", FORMAT_CSV},
      {".tsv", FORMAT_TSV},
      {".tab", FORMAT_TSV},
      {".criteo", FORMAT_CRITEO},
      {".libsvm", FORMAT_LIBSVM},
      {".svm", FORMAT_LIBSVM},
      {".libffm", FORMAT_LIBFFM},
      {".ffm", FORMAT_LIBFFM},
      {".vw", FORMAT_VW},
  }};
  for (const auto& [extension, format] : kExtensions) {
    if (absl::EndsWith(name, extension)) return format;
  }
  return FORMAT_UNKNOWN;
}

Format FormatOfLine(absl::string_view line) {
  if (LooksLikeCriteo(line)) return FORMAT_CRITEO;
  const size_t bar = line.find('|');
  if (bar != absl::string_view::npos) {
    const absl::string_view head = line.substr(0, bar);
    const absl::string_view word = Trim(head).substr(0, Trim(head).find(' '));
    const bool spaced = absl::StrContains(Trim(line), ' ');
    if (spaced && (word.empty() || word[0] == '\'' || ParseNumber(word))) {
      return FORMAT_VW;
    }
  } else if (const Format format = FormatOfPairs(line);
             format != FORMAT_UNKNOWN) {
    return format;
  }
  const char delimiter = DelimiterOfLine(line, '\t');
  if (delimiter == '|' || !absl::StrContains(line, delimiter)) {
    return FORMAT_UNKNOWN;
  }
  return delimiter == '\t' ? FORMAT_TSV : FORMAT_CSV;
}

bool SameFamily(Format a, Format b) {
  return a == b || (IsTable(a) && IsTable(b));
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

bool IsParquet(absl::string_view head) {
  return absl::StartsWith(head, "PAR1\x15");
}

absl::Status CheckLooksLikeText(absl::string_view head) {
  constexpr absl::string_view kPipeIt =
      "; decompress it into a pipe, and read -";
  const auto starts = [&](absl::string_view magic) {
    return absl::StartsWith(head, magic);
  };
  if (starts("\xFF\xFE") || starts("\xFE\xFF")) {
    return DataError("this is UTF-16 text; save it as UTF-8");
  }
  if (starts("BZh") && head.size() > 9 && head.substr(4, 6) == "1AY&SY") {
    return DataError("this is a bzip2 file", kPipeIt);
  }
  if (starts("\3757zXZ")) return DataError("this is an xz file", kPipeIt);
  if (starts("\x04\x22\x4D\x18"))
    return DataError("this is an lz4 file", kPipeIt);
  if (starts("PK\3\4")) {
    return DataError(
        "this is a zip file or a spreadsheet; unzip it, or save "
        "it as CSV");
  }
  if (IsParquet(head)) {
    return DataError(
        "this is a Parquet file. The ftrl command of the Python package reads "
        "those, as files on disk: install the package with its parquet extra, "
        "and run python -m ftrl");
  }
  if (starts(kModelFile.magic) || starts(kExportFile.magic)) {
    return DataError("this is an ftrl model, where rows were expected");
  }
  if (CompressionOf(head) != Compression::kNone) {
    return DataError("the file is compressed twice", kPipeIt);
  }
  if (absl::StrContains(head.substr(0, head.find('\n')), '\0')) {
    return DataError("this is not UTF-8 text: it is binary, or UTF-16");
  }
  return absl::OkStatus();
}

}  // namespace ftrl
