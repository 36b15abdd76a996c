#include "io/formats/output_checks.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"
#include "io/files/decompress.h"
#include "io/files/input_file.h"
#include "io/files/output_file.h"
#include "io/files/records.h"
#include "io/formats/format_table.h"

namespace ftrl {
namespace {

// The kinds of content that a file's first bytes can show. Each is identified
// by the words that messages use for it.
using Content = absl::string_view;
constexpr Content kTextContent = "text";
constexpr Content kModelContent = "a model";
constexpr Content kExportContent = "an export";
constexpr Content kPackedContent = "packed rows";
constexpr Content kReportContent = "a report";
constexpr Content kOtherContent = "other data";

Content ContentOf(OutputKind kind) {
  switch (kind) {
    case OutputKind::kModel:
      return kModelContent;
    case OutputKind::kExport:
    case OutputKind::kTextExport:
      return kExportContent;
    case OutputKind::kPacked:
      return kPackedContent;
    case OutputKind::kReport:
      return kReportContent;
    default:
      return kTextContent;
  }
}

// Classifies `file`, which must be a regular file that is not empty.
absl::StatusOr<Content> ReadContent(std::unique_ptr<InputFile> file) {
  constexpr size_t kHeadBytes = 4096;
  Buffer<char> bytes;
  FTRL_RETURN_IF_ERROR(file->ReadAt(0, kHeadBytes, bytes));
  const Compression compression = CompressionOf(View(bytes));
  if (compression == Compression::kGzip || compression == Compression::kZstd) {
    bytes.Clear();
    // A truncated file is classified by the bytes that can be decompressed.
    ReadUpTo(*Decompress(std::move(file)), kHeadBytes, bytes).IgnoreError();
  }
  const absl::string_view head = View(bytes);
  for (const auto& [magic, content] :
       {std::pair(kModelFile.magic, kModelContent),
        {kExportFile.magic, kExportContent},
        {kTextExportMagic, kExportContent},
        {kPackedFile.magic, kPackedContent},
        {kReportMagic, kReportContent}}) {
    if (absl::StartsWith(head, magic)) return content;
  }
  return !IsParquet(head) && IsUtf8Text(FirstCharacters(head, kHeadBytes - 4))
             ? kTextContent
             : kOtherContent;
}

}  // namespace

absl::Status CheckMayReplace(const std::string& path, OutputKind kind) {
  std::error_code error;
  if (IsStream(path) || !std::filesystem::is_regular_file(path, error) ||
      std::filesystem::file_size(path, error) == 0)
    return absl::OkStatus();
  auto file = InputFile::Open(path);
  const absl::StatusOr<Content> old =
      file.ok() ? ReadContent(*std::move(file)) : file.status();
  if (!old.ok())
    return UsageError("it already exists, and its contents cannot be checked (",
                      old.status().message(), ")");
  if (*old == ContentOf(kind) ||
      (*old == kTextContent && kind == OutputKind::kTextExport))
    return absl::OkStatus();
  return UsageError("it holds ", *old, ", which would be replaced with ",
                    ContentOf(kind));
}

absl::Status CheckOutputName(const std::string& path, OutputKind kind) {
  std::filesystem::path name = absl::AsciiStrToLower(path);
  const auto ends_in =
      [&](std::initializer_list<absl::string_view> extensions) {
        return std::ranges::count(extensions, name.extension().string()) > 0;
      };
  const bool is_table =
      kind == OutputKind::kRows || kind == OutputKind::kPredictions;
  const bool compresses = is_table || ContentOf(kind) == kExportContent;
  if (compresses && ends_in({".gz", ".gzip", ".zst", ".zstd"}))
    name.replace_extension();
  if (ends_in({".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2", ".zip", ".lz4",
               ".snappy", ".7z", ".tar", ".tgz"})) {
    return UsageError("its name ends in ", name.extension().string(),
                      compresses ? ", but ftrl compresses only to .gz and .zst"
                                 : ", but this output is never compressed");
  }
  if (ends_in({".parquet", ".pq", ".orc", ".avro", ".arrow", ".feather",
               ".xlsx", ".xls", ".npy", ".npz", ".h5", ".onnx", ".pdf",
               ".png"}) ||
      (is_table && ends_in({".html", ".pkl", ".pickle", ".pack"})) ||
      (kind == OutputKind::kPredictions &&
       ends_in({".json", ".jsonl", ".ndjson"}))) {
    return UsageError("its name ends in ", name.extension().string(),
                      ", but it would hold ",
                      is_table ? "delimited text" : ContentOf(kind));
  }
  return absl::OkStatus();
}

}  // namespace ftrl
