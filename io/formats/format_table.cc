#include "io/formats/format_table.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/decompress.h"
#include "io/files/records.h"
#include "io/json/json_parser.h"
#include "io/tables/table_parser.h"
#include "io/tokens/libsvm_parser.h"
#include "io/tokens/vw_parser.h"

namespace ftrl {
namespace {

size_t WholeLines(absl::string_view text, const FileLayout& /*layout*/) {
  return text.rfind('\n') + 1;
}

// FormatOfLine tries the formats in this order.
constexpr FormatInfo kFormats[] = {
    {.format = FORMAT_JSONL,
     .name = "jsonl",
     .extensions = {".jsonl", ".ndjson", ".json"},
     .looks_like = LooksLikeJson,
     .whole_rows = WholeLines,
     .make_parser = MakeJsonParser,
     .has_columns = true,
     .first_columns = FirstJsonColumns},
    {.format = FORMAT_CRITEO,
     .name = "criteo",
     .extensions = {".criteo"},
     .looks_like = LooksLikeCriteo,
     .whole_rows = WholeTableRows,
     .make_parser = MakeTableParser,
     .has_columns = true,
     .delimiter = '\t',
     .fixed_columns = CriteoColumns,
     .default_role = CriteoRole},
    {.format = FORMAT_VW,
     .name = "vw",
     .extensions = {".vw"},
     .looks_like = LooksLikeVw,
     .whole_rows = WholeLines,
     .make_parser = MakeVwParser,
     .has_tags = true},
    {.format = FORMAT_LIBSVM,
     .name = "libsvm",
     .extensions = {".libsvm", ".svm"},
     .looks_like = LooksLikeLibsvm,
     .whole_rows = WholeLines,
     .make_parser = MakeLibsvmParser,
     .has_groups = true,
     .has_label_weights = HasLabelWeights},
    {.format = FORMAT_LIBFFM,
     .name = "libffm",
     .extensions = {".libffm", ".ffm"},
     .looks_like = LooksLikeLibffm,
     .whole_rows = WholeLines,
     .make_parser = MakeLibffmParser,
     .has_groups = true},
    {.format = FORMAT_TSV,
     .name = "tsv",
     .extensions = {".tsv", ".tab"},
     .looks_like = LooksLikeTsv,
     .whole_rows = WholeTableRows,
     .make_parser = MakeTableParser,
     .has_columns = true,
     .delimiter = '\t'},
    {.format = FORMAT_CSV,
     .name = "csv",
     .extensions = {".csv"},
     .looks_like = LooksLikeCsv,
     .whole_rows = WholeTableRows,
     .make_parser = MakeTableParser,
     .has_columns = true},
};

}  // namespace

const FormatInfo& InfoOf(Format format) {
  static constexpr FormatInfo kUnknown = {.format = kNoFormat,
                                          .name = "unknown"};
  for (const FormatInfo& info : kFormats) {
    if (info.format == format) return info;
  }
  return kUnknown;
}

std::vector<Format> KnownFormats() {
  std::vector<Format> formats;
  for (const FormatInfo& info : kFormats) formats.push_back(info.format);
  std::sort(formats.begin(), formats.end());
  return formats;
}

Format FormatOfPath(absl::string_view path) {
  const std::string lower = absl::AsciiStrToLower(path);
  absl::string_view name = lower;
  for (const char* suffix :
       {".zst", ".zstd", ".gz", ".gzip", ".xz", ".bz2", ".zip"}) {
    absl::ConsumeSuffix(&name, suffix);
  }
  for (const FormatInfo& info : kFormats) {
    for (const absl::string_view extension : info.extensions) {
      if (!extension.empty() && absl::EndsWith(name, extension))
        return info.format;
    }
  }
  return kNoFormat;
}

Format FormatOfLine(absl::string_view line, bool own_names) {
  for (const FormatInfo& info : kFormats) {
    if (own_names && info.fixed_columns != nullptr) continue;
    if (info.looks_like(line)) return info.format;
  }
  return kNoFormat;
}

bool IsParquet(absl::string_view head) {
  return absl::StartsWith(head, "PAR1\x15");
}

absl::Status CheckLooksLikeText(absl::string_view head) {
  constexpr absl::string_view kPipeIt =
      ". Decompress it first, or pipe the decompressed text in and give - as "
      "the file name";
  const auto starts = [&](absl::string_view magic) {
    return absl::StartsWith(head, magic);
  };
  if (starts("\xFF\xFE") || starts("\xFE\xFF")) {
    return DataError("this is UTF-16 text. Give --encoding utf-16");
  }
  constexpr size_t kTarMagicAt = 257;
  if (head.size() > kTarMagicAt && head[kTarMagicAt - 1] == '\0' &&
      absl::StartsWith(head.substr(kTarMagicAt), "ustar")) {
    return DataError(
        "this is a tar file. Unpack it, or read the one file in it with: tar "
        "-xOf FILE | ftrl ... -");
  }
  if (starts("\x04\x22\x4D\x18"))
    return DataError("this is an lz4 file", kPipeIt);
  if (starts("PK\3\4")) {
    return DataError(
        "this is a zip file, which cannot be read as a stream. Give the path "
        "of the zip file itself, or unzip it first");
  }
  if (IsParquet(head)) {
    return DataError(
        "this is a Parquet file. The ftrl command of the Python package reads "
        "those, as files on disk: install the package with its parquet extra, "
        "and run python -m ftrl");
  }
  // A TFRecord file has no magic. It starts with the 64-bit length and the
  // checksum of its first record, whose first field is number 1.
  const bool is_tfrecord =
      head.size() > 12 && head[12] == '\n' &&
      head.substr(4, 4) == absl::string_view("\0\0\0\0", 4);
  for (const auto& [matches, kind] :
       {std::pair(is_tfrecord, "a TFRecord"),
        {starts("ORC") && !IsUtf8Text(head.substr(0, head.find('\n', 64))),
         "an ORC"},
        {starts("Obj\x01"), "an Avro"},
        {starts("\xD0\xCF\x11\xE0"), "an Excel"},
        {starts(absl::string_view("ARROW1\0", 7)), "an Arrow or Feather"}}) {
    if (matches)
      return DataError("this is ", kind,
                       " file, which ftrl does not read. Save its rows as CSV, "
                       "JSON Lines or Parquet");
  }
  if (starts(kModelFile.magic) || starts(kExportFile.magic)) {
    return DataError(
        "this is an ftrl model, but a data file was expected. Check the order "
        "of the arguments");
  }
  if (CompressionOf(head) != Compression::kNone) {
    return DataError("the file is compressed twice", kPipeIt);
  }
  // "BZh" could also start a line of text, so the rest must be binary too.
  if (starts("BZh") && !IsUtf8Text(head.substr(0, head.find('\n', 64))))
    return DataError("the bzip2 data is damaged");
  if (absl::StrContains(head.substr(0, head.find('\n')), '\0')) {
    return DataError(
        "the first line has a NUL byte, so this is not UTF-8 text. The file is "
        "either binary or UTF-16 without a byte order mark. If it is UTF-16, "
        "give --encoding utf-16le");
  }
  return absl::OkStatus();
}

}  // namespace ftrl
