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

// The kind of content that a file's first bytes indicate.
enum class Content : uint8_t {
  kText,
  kModel,
  kExport,
  kPacked,
  kReport,
  kOther
};

absl::string_view ContentName(Content content) {
  constexpr const char* kNames[] = {"text",        "a model",  "an export",
                                    "packed rows", "a report", "other data"};
  return kNames[static_cast<size_t>(content)];
}

Content ContentOf(OutputKind kind) {
  switch (kind) {
    case OutputKind::kModel:
      return Content::kModel;
    case OutputKind::kExport:
    case OutputKind::kTextExport:
      return Content::kExport;
    case OutputKind::kPacked:
      return Content::kPacked;
    case OutputKind::kReport:
      return Content::kReport;
    default:
      return Content::kText;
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
    const auto source = Decompress(std::move(file));
    while (bytes.size() < kHeadBytes &&
           source->Read(kHeadBytes, bytes).value_or(Flow::kEnd) != Flow::kEnd) {
    }
  }
  const absl::string_view head = View(bytes);
  for (const auto& [magic, content] :
       {std::pair(kModelFile.magic, Content::kModel),
        {kExportFile.magic, Content::kExport},
        {kTextExportMagic, Content::kExport},
        {kPackedFile.magic, Content::kPacked},
        {kReportMagic, Content::kReport}}) {
    if (absl::StartsWith(head, magic)) return content;
  }
  return !IsParquet(head) && IsUtf8Text(FirstCharacters(head, kHeadBytes - 4))
             ? Content::kText
             : Content::kOther;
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
      (*old == Content::kText && kind == OutputKind::kTextExport))
    return absl::OkStatus();
  return UsageError("it holds ", ContentName(*old),
                    ", which would be replaced with ",
                    ContentName(ContentOf(kind)));
}

absl::Status CheckOutputName(const std::string& path, OutputKind kind) {
  std::filesystem::path name = absl::AsciiStrToLower(path);
  const auto ends_in =
      [&](std::initializer_list<absl::string_view> extensions) {
        return std::ranges::count(extensions, name.extension().string()) > 0;
      };
  const bool is_table =
      kind == OutputKind::kRows || kind == OutputKind::kPredictions;
  const bool compresses = is_table || ContentOf(kind) == Content::kExport;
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
    return UsageError(
        "its name ends in ", name.extension().string(), ", but it would hold ",
        is_table ? "delimited text" : ContentName(ContentOf(kind)));
  }
  return absl::OkStatus();
}

}  // namespace ftrl
